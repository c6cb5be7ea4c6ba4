description: The recipe fast, with the features that were chosen on EURLEX57K
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
lead: tree
ranking: learned
folds: 5
held_out_folds: 1
families:
  neighbours: true
  citations: true
  dates: true
  phrases: false
  recency: false
  name_ngrams: false
  agreement: false
unseen_negatives: false
repeat_discount: 0
boosting:
  trees: 300
  learning_rate: 0.08
  leaves: 63
  feature_share: 0.4
  patience: 50
  random_thresholds: false
network: null
candidates:
  tree:
    approach: label_tree
    top: 40
    top_rare: 10
    config:
      cost: 1.5
      smallest_weight: 0.1
      arity: 64
      max_leaves: 100
      beam: 10
      features:
        - {fields: [content], max_terms: 100000, max_documents: 1500}
        - {fields: [title], weight: 0.8, min_documents: 2, max_documents: 8000}
  knn:
    approach: knn
    top: 10
    config:
      neighbours: 30
      power: 4
      features:
        - {fields: [title], min_documents: 2, max_documents: 4000}
  match:
    approach: label_match
    top: 15
    top_rare: 10
    top_unseen: 10
    config: {text_phrase: 0.5, title_words: 0.5, text_words: 0.25, title_ngrams: 0, rarity_power: 1}
title_index: {fields: [title], min_documents: 2, max_documents: 8000}
text_index: {fields: [content], max_documents: 2000}
ngram_index: null
opening_characters: 0

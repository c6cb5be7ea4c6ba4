description: Chosen by hand on EURLEX57K's validation split
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
lead: tree
ranking: learned
folds: 3
held_out_folds: null
candidates:
  tree:
    approach: label_tree
    top: 30
    top_rare: 10
    config:
      cost: 2
      smallest_weight: 0.1
      arity: 64
      max_leaves: 100
      beam: 10
      features:
        - {fields: [content], max_documents: 4000}
        - {fields: [title], weight: 0.8, min_documents: 2}
  encoder:
    approach: dual_encoder
    top: 20
    top_rare: 5
    config:
      epochs: 5
      batch_size: 1024
      min_batches: 32
      prior: 0.5
      mine_exactly: true
      margin: 0
      hard_negatives: 0
      static:
        term_norm: 0.4
        dropout: 0.1
        label_norm: 0
        emphasis: 0
        subwords: false
        width: 256
        terms:
          - {fields: [title], min_documents: 2, max_terms: 100000}
          - {fields: [content], min_documents: 3, max_terms: 100000, max_documents: 4000}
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
families:
  neighbours: true
  citations: true
  dates: true
  phrases: false
  recency: false
unseen_negatives: false
repeat_discount: 0
boosting:
  trees: 600
  learning_rate: 0.06
  leaves: 127
  feature_share: 0.4
  patience: 50
  random_thresholds: false
network: {top: 32}

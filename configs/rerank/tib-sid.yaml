description: Chosen by hand on TIB-SID's validation split
backbone: multilingual-minilm
lead: encoder
ranking: learned
folds: 5
held_out_folds: 4
name_analysis: {tokens: words, stemmer: german}  # The subjects' names are German.
title_index: {fields: [title], min_documents: 2, max_documents: 4000}
text_index: {fields: [body], word_pairs: false, max_terms: 400000, max_documents: 3000}
ngram_index: null
opening_characters: 0
families:
  neighbours: true
  citations: false
  dates: false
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
network: null
candidates:
  match: null
  encoder:
    approach: dual_encoder
    top: 45
    top_unseen: 5
    config:
      epochs: 4
      batch_size: 1024
      min_batches: 32
      prior: 0.5
      mine_exactly: true
      hard_negatives: 0
      margin: 2
      static:
        term_norm: 0
        dropout: 0.1
        label_norm: 0
        emphasis: 0
        terms:
          - {fields: [title], min_documents: 2, max_terms: 100000}
          - {fields: [body], word_pairs: false, min_documents: 3, max_terms: 100000, max_documents: 4000}
          - &title_ngrams
            fields: [title]
            word_pairs: false
            min_documents: 2
            analysis: {tokens: characters, ngram_length: 5}
  knn:
    approach: knn
    top: 10
    config: {neighbours: 100, power: 4, features: [*title_ngrams]}
  tree:
    approach: label_tree
    top: 25
    config:
      cost: 2
      smallest_weight: 0.1
      arity: 128
      max_leaves: 600
      passes: 3
      beam: 5
      features:
        - {fields: [body], word_pairs: false, max_terms: 400000, max_documents: 9000}
        - {fields: [title], weight: 0.6, min_documents: 2}
        - {<<: *title_ngrams, weight: 0.7}

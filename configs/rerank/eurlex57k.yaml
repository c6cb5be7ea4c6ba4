description: Chosen by hand on EURLEX57K's validation split
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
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
      hard_negatives: 0
      static:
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
  match: {approach: label_match, top: 15, top_rare: 10, top_unseen: 10}
title_index: {max_documents: 8000}
text_index: {max_documents: 2000}
families: {name_ngrams: true, agreement: true}
network: {top: 32}

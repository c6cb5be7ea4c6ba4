description: One held-out fifth, a lighter label tree and fewer trees

folds: 5
held_out_folds: 1
candidates:
  tree:
    approach: label_tree
    top: 40
    top_rare: 10
    config:
      cost: 1.5
      features:
        - {fields: [header, recitals, body, attachments], max_terms: 100000, max_documents: 1500}
        - {fields: [title], weight: 0.8, min_documents: 2, max_documents: 8000}
  knn:
    approach: knn
    top: 10
    config:
      features:
        - {fields: [title], min_documents: 2, max_documents: 4000}
  match: {approach: label_match, top: 15, top_rare: 10, top_unseen: 10}
boosting:
  trees: 300
  learning_rate: 0.08
  leaves: 63

on_other_corpora:
  candidates.tree.config.features:
    - {fields: [header, recitals, body, attachments], max_terms: 100000}
    - {fields: [title], weight: 0.8, min_documents: 2}
  candidates.knn.config.features: [{fields: [title], min_documents: 2}]

description: One held-out fifth, a lighter label tree and fewer trees
folds: 5
held_out_folds: 1
boosting:
  trees: 300
  learning_rate: 0.08
  leaves: 63
candidates:
  tree:
    approach: label_tree
    top: 40
    top_rare: 10
    config:
      cost: 1.5
      features:
        - {fields: [content], max_terms: 100000}
        - {fields: [title], weight: 0.8, min_documents: 2}
  knn: {approach: knn, top: 10}
  match: {approach: label_match, top: 15, top_rare: 10, top_unseen: 10}

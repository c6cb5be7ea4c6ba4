description: Three folds, with candidates from label_tree, knn and label_match
default: true

candidates:
  tree: {approach: label_tree, top: 40, top_rare: 10}
  knn:
    approach: knn
    top: 10
    config:
      features:
        - {fields: [title], min_documents: 2, max_documents: 4000}
  match: {approach: label_match, top: 15, top_rare: 10, top_unseen: 10}

on_other_corpora:
  candidates.knn.config.features: [{fields: [title], min_documents: 2}]

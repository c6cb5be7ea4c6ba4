description: One held-out fifth, no encoder, no network and fewer trees
folds: 5
held_out_folds: 1
boosting: {trees: 300, learning_rate: 0.08}
network: null
families: {name_ngrams: false}
candidates:
  tree: {approach: label_tree, top_rare: 10}
  knn: {approach: knn, top: 10}
  match: {approach: label_match, top_rare: 10, top_unseen: 10}

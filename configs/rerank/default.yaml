description: Candidates from label_tree, dual_encoder, knn and label_match
default: true
backbone: multilingual-minilm
candidates:
  tree: {approach: label_tree, top_rare: 10}
  encoder: {approach: dual_encoder, top_rare: 5, top_unseen: 5}
  knn: {approach: knn, top: 10}
  match: {approach: label_match, top_rare: 10, top_unseen: 10}

description: Candidates from label_tree, dual_encoder, knn and label_match
default: true
candidates:
  tree: {approach: label_tree, top: 30, top_rare: 10}
  encoder:
    approach: dual_encoder
    top: 20
    top_rare: 5
    # Without subwords it needs no backbone.
    config: {static: {subwords: false, width: 256}, hard_negatives: 0}
  knn: {approach: knn, top: 10}
  match: {approach: label_match, top: 15, top_rare: 10, top_unseen: 10}
families: {name_ngrams: true, agreement: true}

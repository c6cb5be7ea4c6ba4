description: The best blend of the approaches that suit the corpus and finish in time
default: true
members:
  label_tree: {approach: label_tree, cost: 1, priority: 90}
  rerank: {approach: rerank, cost: 24, priority: 80}
  rerank_fast: {approach: rerank, recipe: fast, cost: 6, priority: 70, instead_of: rerank}
  dual_encoder: {approach: dual_encoder, cost: 2.5, priority: 60}
  label_match: {approach: label_match, cost: 0.4, priority: 50}
  knn: {approach: knn, cost: 0.6, priority: 40}
  zero_shot: {approach: dual_encoder, recipe: zero-shot, cost: 7, priority: 30, min_unseen: 0.5}
  # The embedder of `zero_shot` knows only English.
  zero_shot_multilingual:
    approach: dual_encoder
    recipe: zero-shot
    backbone: multilingual-minilm
    cost: 13
    priority: 20
    min_unseen: 0.5

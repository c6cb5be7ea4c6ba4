description: For a CPU, with short fine-tuning of a small backbone on the start of each text
backbone: minilm-l6

truncate_length: 32
matcher:
  max_match_clusters: 512
  max_steps: [30, 120]
  warmup_steps: 10
  learning_rate: 2.0e-4
  gradient_accumulation_steps: 1
  # So that the training texts are encoded once, and not after each level.
  negative_sampling: tfn
  bootstrap_method: inherit
  ensemble_method: transformer-only
first_tree: {min_codes: 32}
# Dense features make the ranker slow, so it gets few negatives, and otherwise xr_linear's costs.
refined_tree: {nr_splits: 16, max_leaf_size: 50}
ranker:
  cost_negative: 1
  cost_factor: [1]
  rel_mode: disable
  negative_sampling: [tfn]
  threshold: 0.03
  beam_size: [20]
  post_processor: [l3-hinge]

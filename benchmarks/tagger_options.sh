#!/bin/sh
# What each option of qa_multianswer does on validation, one at a time, to a small tagger.
tree="candidates.approach: label_tree, candidates.config.features: ["
tree="$tree{fields: [content], max_documents: 4000}, {fields: [title], weight: 0.8, min_documents: 2}]"
exec python "$(dirname "$0")/vary.py" qa_multianswer --recipe demo \
  --metrics relaxed/F1,strict/F1,RP@5,first-stage/RP@5,flips/answers,flips/lists \
  --all "sample: {train: 4000, validation: 100}, tagger_documents: 300, epochs: 1, batch_size: 16,
    learning_rate: 3.0e-4, warmup_share: 0.1, trainable_layers: null, pooling: category,
    training_categories: 12, max_length: 128, max_title_tokens: 80" \
  "measure.flips: true" \
  "measure.flips: true, training_orders: 1" \
  "hard_negatives: 2" \
  "$tree" \
  "prior: true" \
  "prior: true, hard_negatives: 2" \
  "prior: true, $tree" \
  "pooling: token" \
  "measure.flips: true, scoring_orders: 2" \
  "trainable_layers: 1" \
  "max_length: 512" \
  "tagger_documents: 900" \
  "learning_rate: 2.0e-5"

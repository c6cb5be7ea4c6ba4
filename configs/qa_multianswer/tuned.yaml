description: A small tagger that corrects label_tree, and label_match for unseen labels
backbone: minilm-l6
measure: {lists_on: z95, flips: true, zero_shot: true}

tagger_documents: 20000
epochs: 1
batch_size: 16
learning_rate: 3.0e-4
warmup_share: 0.1
trainable_layers: null
pooling: category
candidates:
  approach: label_tree
  residual: {trainable_layers: 1}
  unseen: {approach: label_match}
# Cut lists make training cheap, and short windows keep the uncut lists like them.
training_categories: 12
max_length: 128
max_title_tokens: 80

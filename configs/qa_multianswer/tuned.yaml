description: A small tagger with the options that helped, which ranks label_tree's candidates
backbone: minilm-l6
measure: {lists_on: z95, flips: true, zero_shot: true}

# Few enough to train within 90 minutes on two cores.
tagger_documents: 7000
epochs: 1
batch_size: 16
learning_rate: 3.0e-4
warmup_share: 0.1
trainable_layers: null
pooling: category
prior: true
candidates:
  approach: label_tree
# Cut lists make training cheap, and short windows keep the uncut lists like them.
training_categories: 12
max_length: 128
max_title_tokens: 80

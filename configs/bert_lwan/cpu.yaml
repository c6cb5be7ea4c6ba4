description: Label-wise attention on a small backbone that stays frozen
backbone: minilm-l6

freeze_encoder: true
prior_bias: true
add_special_tokens: true
max_seq_length: 256
epochs: 10
batch_size: 8
learning_rate: 1.0e-2
search:
  learning_rate: {low: 1.0e-3, high: 1.0e-1, log: true}

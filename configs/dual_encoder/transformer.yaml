description: The whole backbone fine-tuned on documents and label names, for a GPU
backbone: minilm-l6
encoder: transformer

transformer: {max_tokens: 256}
epochs: 10
batch_size: 128
min_batches: 32
prior: 0.5
margin: 0
learning_rate: 1.0e-4
warmup_share: 0.05
sampled_negatives: 512
mine_every: 2

search:
  learning_rate: {low: 1.0e-5, high: 3.0e-4, log: true}
  static.dropout: null

description: The usual BERT baseline for concepts, with every layer trained. It needs a GPU
backbone: bert-base

fields: [title, recitals, body]
trainable_layers: null
epochs: 30
batch_size: 16
learning_rate: 5.0e-5
warmup_share: 0.05
keep: best

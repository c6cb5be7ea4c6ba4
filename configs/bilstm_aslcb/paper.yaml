description: The report's set-up, on one pooled vector for each document
default: true
backbone: minilm-l12
written_for: {sections: [recitals]}

learning_rate: 1.0e-3
batch_size: 128
weight_decay: 0.01
loss: {beta: 0.999, gamma_negative: 2, gamma_positive: 0, margin: 0.05}
# The report leaves the margin and these open. They are assumed.
segment: {fields: [title, recitals], max_tokens: 128, clean: true}
units: 512
dropout: 0.3
warmup_share: 0.1
keep: best
best_by: micro-F1
validate_every: 3
# It leaves these open too. With vectors of length 1 and a bias of 0, training is many times slower.
vector_length: 20
bias_start: -3.5
epochs: 15
# Ours: token states are rounded to half precision in the cache, before pooling.
state_precision: float16

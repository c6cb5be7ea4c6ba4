description: A real sequence for the BiLSTM, with one step for each 16 tokens
backbone: minilm-l12

chunk_tokens: 16
units: 256
bias_start: -3
epochs: 20
learning_rate: 5.0e-3
keep: best
best_by: micro-F1
validate_every: 2
state_precision: float16

description: A real sequence for the BiLSTM, with one step for each 32 tokens
backbone: minilm-l12
written_for: {sections: [recitals]}
segment: {fields: [title, recitals], max_tokens: 128, clean: true}

chunk_tokens: 32
units: 256
learning_rate: 2.0e-3
vector_length: 20
bias_start: -3.5
epochs: 15
keep: best
best_by: micro-F1
validate_every: 3
state_precision: float16

description: The recipe paper, with plain binary cross-entropy
backbone: minilm-l12
written_for: {sections: [recitals]}
segment: {fields: [title, recitals], max_tokens: 128, clean: true}

loss: {beta: 0, gamma_negative: 0, gamma_positive: 0, margin: 0}
vector_length: 20
bias_start: -3.5
epochs: 15
keep: best
best_by: micro-F1
validate_every: 3
state_precision: float16

description: The report's set-up, 40 epochs on two segments of 512 tokens. It needs a GPU
default: true
backbone: minilm-l12
written_for: {sections: [recitals]}

segments:
  - {fields: [title, body], max_tokens: 512, separated: true, clean: true}
  - {fields: [recitals], max_tokens: 512, clean: true}
attention: label-wise
bias_start: -2
epochs: 40
frozen_epochs: 31
learning_rate: 1.0e-3
unfrozen_learning_rate: 5.0e-4
backbone_learning_rate: 1.0e-6
batch_size: 16
accumulation_steps: 4
weight_decay: 0.01
loss: {beta: 0.996, gamma_negative: 2, gamma_positive: 0.5, margin: 0.05}
keep: best
# The report leaves these open. They are assumed.
best_by: micro-F1
warmup_share: 0.1
output_start: 1
query_start: null

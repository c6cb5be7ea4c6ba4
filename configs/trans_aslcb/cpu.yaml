description: For a CPU, with 128 cached tokens of a frozen backbone and sampled labels in training
backbone: minilm-l12
written_for: {sections: [recitals]}

segments:
  - {fields: [title, recitals], max_tokens: 128, clean: true}  # Shares its cache with bilstm_aslcb.
cache_states: true
state_precision: float16
frozen_epochs: null
sampling: {listed: 48, random: 32}
query_start: 1
epochs: 12
batch_size: 64
accumulation_steps: 1
learning_rate: 5.0e-3
validate_every: 12

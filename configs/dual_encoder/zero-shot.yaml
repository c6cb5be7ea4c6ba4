description: An untrained embedder that compares each name with the text and with its spans
backbone: minilm-l6
encoder: zero-shot

search:
  zero_shot.span_weight: {low: 0.25, high: 8, log: true}
  zero_shot.coverage_weight: {low: 0.1, high: 3, log: true}
  learning_rate: null
  scale: null
  prior: null
  margin: null
  static.dropout: null

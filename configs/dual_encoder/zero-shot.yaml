description: An untrained embedder that compares each name with the text and with its spans
backbone: minilm-l6
encoder: zero-shot

# It uses none of these, but they are part of the identity of its stored runs.
epochs: 5
batch_size: 1024
min_batches: 32
prior: 0.5
margin: 0
mine_exactly: true
static:
  term_norm: 0.4
  label_norm: 0
  emphasis: 0
  terms:
    - {fields: [title], min_documents: 2, max_terms: 100000}
    - {fields: [content], min_documents: 2, max_terms: 100000, word_pairs: false}

search:
  zero_shot.span_weight: {low: 0.25, high: 8, log: true}
  zero_shot.coverage_weight: {low: 0.1, high: 3, log: true}
  learning_rate: null
  scale: null
  prior: null
  margin: null
  static.dropout: null

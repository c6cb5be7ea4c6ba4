description: Chosen by hand on EURLEX57K's validation split
backbone: multilingual-minilm
validate_every: 10
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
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
    - {fields: [content], min_documents: 3, max_terms: 100000, max_documents: 4000}

description: Chosen by hand on TIB-SID's validation split
backbone: multilingual-minilm
validate_every: 10
epochs: 5
batch_size: 1024
min_batches: 32
prior: 0.5
margin: 2
mine_exactly: true
static:
  term_norm: 0
  label_norm: 0
  emphasis: 0
  terms:
    - {fields: [title], min_documents: 2, max_terms: 100000}
    - {fields: [body], word_pairs: false, min_documents: 3, max_terms: 100000, max_documents: 4000}
    - fields: [title]
      word_pairs: false
      min_documents: 3
      analysis: {tokens: characters, ngram_length: 5}

description: Chosen by hand on EURLEX57K's validation split
backbone: multilingual-minilm
validate_every: 10
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
static:
  terms:
    - {fields: [title], min_documents: 2, max_terms: 100000}
    - {fields: [content], min_documents: 3, max_terms: 100000, max_documents: 4000}

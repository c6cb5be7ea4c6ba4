description: Chosen by hand on EURLEX57K's validation split
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
arity: 64
max_leaves: 100
cost: 2
smallest_weight: 0.1
beam: 10
features:
  - {fields: [content], max_documents: 4000}
  - {fields: [title], weight: 0.8, min_documents: 2}

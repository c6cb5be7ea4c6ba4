description: Chosen by hand on TIB-SID's validation split
# Character n-grams find the parts of German compounds.
arity: 128
max_leaves: 600
cost: 2
smallest_weight: 0.1
passes: 3
beam: 5
features:
  - {fields: [body], word_pairs: false, max_terms: 400000, max_documents: 9000}
  - {fields: [title], weight: 0.6, min_documents: 2}
  - fields: [title]
    weight: 0.7
    word_pairs: false
    min_documents: 2
    analysis: {tokens: characters, ngram_length: 5}

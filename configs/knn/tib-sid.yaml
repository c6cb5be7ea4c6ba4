description: Chosen by hand on TIB-SID's validation split
# Character n-grams find the parts of German compounds.
neighbours: 300
power: 4
features:
  - {fields: [body], word_pairs: false, max_terms: 400000, max_documents: 9000}
  - {fields: [title], weight: 0.4, min_documents: 2}
  - fields: [title]
    weight: 0.6
    word_pairs: false
    min_documents: 2
    analysis: {tokens: characters, ngram_length: 5}

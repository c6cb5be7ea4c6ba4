description: Chosen by hand on EURLEX57K's validation split
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
neighbours: 30
power: 4
features:
  - {fields: [content], max_documents: 4000}
  - {fields: [title], weight: 0.8, min_documents: 2}

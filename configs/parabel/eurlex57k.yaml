description: The default recipe, on the features of label_tree's recipe eurlex57k
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
features:
  - {fields: [content], max_documents: 4000}
  - {fields: [title], weight: 0.8, min_documents: 2}

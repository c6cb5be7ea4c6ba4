description: A quick look, with a small backbone, a high learning rate and a tuned threshold
backbone: minilm-l6
sample: z95
written_for: {sections: [recitals], language: en}
fields: [title]
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}

epochs: 3
learning_rate: 1.0e-3
router:
  lists: 3
  features: {fields: [title]}

description: A small tagger that corrects label_tree, with text and features chosen on EURLEX57K
backbone: minilm-l6
written_for: {sections: [recitals]}
fields: [title]
router:
  features: {fields: [title]}
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
measure: {lists_on: z95, flips: true, zero_shot: true}

tagger_documents: 20000
epochs: 1
batch_size: 16
learning_rate: 3.0e-4
warmup_share: 0.1
trainable_layers: null
pooling: category
candidates:
  approach: label_tree
  config:
    cost: 2
    smallest_weight: 0.1
    arity: 64
    max_leaves: 100
    beam: 10
    features:
      - {fields: [content], max_documents: 4000}
      - {fields: [title], weight: 0.8, min_documents: 2}
  residual: {trainable_layers: 1}
# Cut lists make training cheap, and short windows keep the uncut lists like them.
training_categories: 12
max_length: 128
max_title_tokens: 80

description: The paper's set-up, on the z95 samples, with only the last layer trained
default: true
backbone: bert-base
sample: z95
# The paper reads the title of an EU act. A corpus of another kind is read whole.
written_for: {sections: [recitals], language: en}
fields: [title]
router:
  features: {fields: [title]}
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
thresholds:
  gold-subdomains: 0.5  # The paper tags by argmax.
test_each_epoch: true

epochs: 6
trainable_layers: 1
# The paper names no rate. These are inferred: they come closest to its validation metrics.
learning_rate: 5.0e-5
on_domains:
  learning_rate: 1.0e-4
# The paper leaves these open too. They are assumed from the tutorial that it follows.
batch_size: 8
weight_decay: 0.01

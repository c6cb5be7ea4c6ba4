description: The multi-answer paper's set-up for --task domains, on the z95 samples
default: true
backbone: bert-base
sample: z95
# The paper reads the title of an EU act. A corpus of another kind is read whole.
written_for: {sections: [recitals]}
fields: [title]
thresholds:
  open: 0.5
test_each_epoch: true

epochs: 3
trainable_layers: 1
# The paper names no rate. This one is inferred: it comes closest to its validation metrics.
learning_rate: 1.0e-4
# The paper leaves these open too. They are assumed, as for qa_multianswer.
batch_size: 8
weight_decay: 0.01

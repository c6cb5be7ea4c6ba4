description: The multi-answer paper's set-up for --task domains, on the z95 samples
default: true
backbone: bert-base
sample: z95
thresholds:
  open: 0.5
test_each_epoch: true

epochs: 6
trainable_layers: 1
# The paper leaves these open. They are assumed, as for qa_multianswer.
learning_rate: 2.0e-5
batch_size: 8
weight_decay: 0.01

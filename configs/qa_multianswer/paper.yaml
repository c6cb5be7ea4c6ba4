description: The paper's set-up, on the z95 samples, with only the last layer trained
default: true
backbone: bert-base
sample: z95
thresholds:
  gold-subdomains: 0.5  # The paper tags by argmax.
test_each_epoch: true

epochs: 6
trainable_layers: 1
# The paper names no rate. This one is inferred: it gives the paper's validation metrics.
learning_rate: 5.0e-5
# The paper leaves these open too. They are assumed from the tutorial that it follows.
batch_size: 8
weight_decay: 0.01

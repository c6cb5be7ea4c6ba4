description: LibMultiLabel's settings for EURLEX57K, with every layer trained. It needs a GPU
default: true
backbone: bert-base

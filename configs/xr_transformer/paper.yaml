description: Its authors' settings for BERT on EURLex-4K, on label_tree's features. It needs a GPU
default: true
backbone: bert-base

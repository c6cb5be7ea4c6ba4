description: LibMultiLabel's own tree, on label_tree's features
default: true

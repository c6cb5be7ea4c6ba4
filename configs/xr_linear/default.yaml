description: PECOS's own defaults, on label_tree's features
default: true

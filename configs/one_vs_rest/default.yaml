description: LIBLINEAR's defaults with a bias, on label_tree's features
default: true

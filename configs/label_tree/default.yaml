description: Features, sizes and regularisation that it chooses for the corpus
default: true


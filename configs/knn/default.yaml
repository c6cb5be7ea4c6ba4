description: Features and a number of neighbours that it chooses for the corpus
default: true


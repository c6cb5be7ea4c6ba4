description: LibMultiLabel's settings for EUR-Lex. It needs a GPU, and GloVe in the data folder
default: true

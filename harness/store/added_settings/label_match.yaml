analysis: {tokens: alphanumeric, stemmer: english-plurals, ngram_length: 4}

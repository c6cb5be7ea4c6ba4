analysis: {tokens: alphanumeric, stemmer: english-plurals, ngram_length: 4}
other_stemmer: null
title_ngrams: 0.0
rarity_power: 1.0

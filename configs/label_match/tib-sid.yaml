description: Chosen by hand on TIB-SID's validation split
analysis: {tokens: words, stemmer: german}  # The subjects' names are German.
text_phrase: 0.67
title_words: 0.13
text_words: 0.13
title_ngrams: 0
rarity_power: 1

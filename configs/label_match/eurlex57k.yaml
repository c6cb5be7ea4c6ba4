description: The plain weights, with the text analysis that was chosen on EURLEX57K
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
text_phrase: 0.5
title_words: 0.5
text_words: 0.25
title_ngrams: 0
rarity_power: 1

description: Chosen by hand on eurlex57k-chrono's validation split
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}
text_phrase: 0.67
title_words: 0.13
text_words: 0.13
title_ngrams: 0
rarity_power: 1

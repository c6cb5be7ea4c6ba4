description: The plain weights and the corpus's stemmer, with no look at any label
text_phrase: 0.5
title_words: 0.5
text_words: 0.25
title_ngrams: 0
rarity_power: 1
other_stemmer: null

description: The best of 20 trials, with validation RP@5 41.78 against 39.69 for default
text_phrase: 0.6739209038870058
title_words: 0.13126161575423115
text_words: 0.13127769007622048

name_analysis: {tokens: alphanumeric, stemmer: english-plurals, ngram_length: 4}
families.name_ngrams: false
families.agreement: false
boosting.random_thresholds: false
network: null
unseen_negatives: false
repeat_discount: 0.0
ranking: learned
blend: auto
ngram_index: null
opening_characters: 0
families.phrases: false
families.recency: false

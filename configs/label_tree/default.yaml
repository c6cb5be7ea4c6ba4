description: Word and word-pair TF-IDF of text and title, on the full splits
default: true


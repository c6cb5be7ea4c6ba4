description: An untrained embedder that compares each name with the text and with its spans
backbone: minilm-l6
encoder: zero-shot

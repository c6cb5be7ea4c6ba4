description: Name matches plus the cosine of the embedded text and name
backbone: minilm-l6
embedding: 2.0

description: Static vectors of subwords and terms, with no transformer pass
default: true
backbone: multilingual-minilm
validate_every: 10


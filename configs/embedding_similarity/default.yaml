description: Cosine of the label's name with the start of the text
default: true
backbone: minilm-l12

state_precision: float16

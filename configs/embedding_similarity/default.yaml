description: Cosine of the label's name with title and recitals, as bilstm_aslcb embeds them
default: true
backbone: minilm-l12

state_precision: float16

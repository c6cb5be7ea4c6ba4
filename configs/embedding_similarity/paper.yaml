description: The report's set-up, with title and recitals as bilstm_aslcb embeds them
backbone: minilm-l12
written_for: {sections: [recitals]}
segment: {fields: [title, recitals], max_tokens: 128, clean: true}
state_precision: float16

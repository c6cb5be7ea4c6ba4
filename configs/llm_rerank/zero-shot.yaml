description: The 20 best labels of the untrained dual_encoder, reordered. Set endpoint and model
backbone: minilm-l6
sample: {validation: z95, test: z95}  # Each document is one request.
candidates:
  approach: dual_encoder
  config: {encoder: zero-shot}

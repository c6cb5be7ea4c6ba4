description: The 20 best labels of label_tree, reordered. Set endpoint and model
default: true
sample: {validation: z95, test: z95}  # Each document is one request.
candidates: {approach: label_tree}

description: No tree up to 5,000 labels. Slower than the default, and close to one_vs_rest
max_leaves: 5000
cost: 1
smallest_weight: 0.02

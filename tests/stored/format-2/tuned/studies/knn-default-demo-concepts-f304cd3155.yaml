description: The best of 3 trials, with validation RP@5 43.40 against 38.19 for default
sample:
  train: 24
  validation: 24
  test: 24
neighbours: 11
power: 0.7351256787800575

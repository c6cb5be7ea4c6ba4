description: The multi-answer paper's whole study, with five backbones in four forms
defaults:
  recipe: paper
  backbone: [bert-base, legal-bert-fp, legal-bert-sc, casehold-legalbert, casehold-custom-legalbert]
runs:
  - {approach: qa_multianswer, task: [concepts, domains]}
  - {approach: [sequence_classifier, pair_similarity], task: domains}

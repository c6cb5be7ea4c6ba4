description: The ASLCB report's methods, as far as a CPU can run them
runs:
  - {approach: embedding_similarity, recipe: paper}
  - {approach: bilstm_aslcb, recipe: paper, name: bilstm}
  - {approach: trans_aslcb, recipe: cpu, name: trans}
  - {approach: ensemble, blend: [bilstm, trans]}
  - {approach: bilstm_aslcb, recipe: [bce, cb, sequence]}

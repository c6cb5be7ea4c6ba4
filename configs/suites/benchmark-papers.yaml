description: Further rows for the two source papers, and llm_rerank, which needs a local server
runs:
  # Three seeds show whether the paper's figure lies within their spread.
  - {name: domains, approach: qa_multianswer, recipe: paper, task: domains, seed: [0, 1, 2]}
  - {name: embedding, approach: embedding_similarity, recipe: paper}
  # First start the server: transformers serve --host 127.0.0.1 --port 8000
  - name: llm
    approach: llm_rerank
    recipe: zero-shot
    dataset: esco-tech
    set:
      endpoint: http://127.0.0.1:8000/v1
      model: HuggingFaceTB/SmolLM2-135M-Instruct
      task: Choose the skills that this sentence of a job advertisement asks for.
      concurrency: 1
      max_reply_tokens: 30
      max_unusable_share: 1  # The record says how many replies of this small model were of no use.
      sample: full  # So that the row shares a table with the other approaches.
  - {name: bilstm, approach: bilstm_aslcb, recipe: paper}
  - {name: trans, approach: trans_aslcb, recipe: cpu}
  - {name: ensemble, approach: ensemble, recipe: default, blend: [bilstm, trans]}
  - {name: similarity, approach: pair_similarity, recipe: paper, task: domains, seed: [0, 1, 2]}

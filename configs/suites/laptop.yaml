description: The committed leaderboard, which two CPU cores can make
runs:
  - {approach: [label_match, knn, label_tree, rerank], recipe: eurlex57k}
  - {approach: embedding_similarity, recipe: paper}
  - {approach: [knn, label_tree, dual_encoder], recipe: eurlex57k, dataset: eurlex57k-chrono}
  - {approach: [label_match, rerank], recipe: eurlex57k-chrono, dataset: eurlex57k-chrono}
  - {approach: [label_match, knn, label_tree, dual_encoder, rerank], recipe: tib-sid, dataset: tib-sid}
  - {approach: label_match, recipe: default, dataset: [esco-tech, esco-house, esco-techwolf]}
  - {approach: label_match, recipe: tuned}
  - {approach: dual_encoder, recipe: eurlex57k, seed: [0, 1, 2]}
  - {approach: dual_encoder, recipe: zero-shot, dataset: [esco-tech, esco-house, esco-techwolf]}
  - {approach: rerank, recipe: fast-eurlex57k}
  - {approach: qa_multianswer, recipe: paper, set: {mixed_precision: always}}
  - {approach: qa_multianswer, recipe: tuned-eurlex57k}
  - approach: qa_multianswer
    recipe: tuned-eurlex57k
    set: {prior: false, candidates: null, tagger_documents: 3000, sample.validation: z95, sample.test: z95,
          measure.flips: false}
  - {approach: [qa_multianswer, sequence_classifier, pair_similarity], recipe: paper, task: domains}
  - {approach: bilstm_aslcb, recipe: paper, name: bilstm}
  - {approach: trans_aslcb, recipe: cpu, name: trans}
  - {approach: ensemble, recipe: default, blend: [bilstm, trans]}
  - {approach: bilstm_aslcb, recipe: [bce, cb, sequence]}
  - {approach: [parabel, bonsai, napkinxc, libmultilabel, xr_linear], recipe: eurlex57k}
  - {approach: fasttext, recipe: default}
  - {approach: xr_transformer, recipe: cpu, dataset: [eurlex57k, cve-libraries]}
  - {approach: attention_xml, recipe: cpu, dataset: cve-libraries}
  - {approach: bert_lwan, recipe: cpu, dataset: codiesp, backbone: multilingual-minilm}
  - {approach: [label_tree, mllm], recipe: default, dataset: cve-libraries}
  - {approach: label_tree, recipe: default, dataset: codiesp}

description: The committed rows of the track free, and some defaults, which two CPU cores can make
runs:
  - {approach: [label_match, knn, label_tree], recipe: default, dataset: [eurlex57k, eurlex57k-chrono, tib-sid]}
  - {approach: [label_tree, rerank], recipe: default, dataset: [codiesp, cve-libraries, ufet, bibtex, delicious]}
  - {approach: [dual_encoder, rerank], recipe: default}
  - {approach: auto, recipe: default, set: {minutes: 2}}
  - {approach: label_tree, recipe: eurlex57k}
  - {approach: label_tree, recipe: wide, dataset: [eurlex57k, eurlex57k-chrono]}
  - {approach: embedding_similarity, recipe: paper}
  - {approach: dual_encoder, recipe: eurlex57k, dataset: eurlex57k-chrono}
  - {approach: rerank, recipe: default, dataset: eurlex57k-chrono}
  - {approach: label_tree, recipe: default, dataset: eurlex57k-chrono, set: {refit: true}}
  - {approach: knn, recipe: tib-sid, dataset: tib-sid}
  - {approach: label_match, recipe: zero-shot, dataset: [esco-tech, esco-house, esco-techwolf]}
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
  - {approach: fasttext, recipe: default}
  - {approach: xr_transformer, recipe: cpu, dataset: [eurlex57k, cve-libraries]}
  - {approach: attention_xml, recipe: cpu, dataset: cve-libraries}
  - {approach: bert_lwan, recipe: cpu, dataset: codiesp, backbone: multilingual-minilm}
  - {approach: mllm, recipe: default, dataset: cve-libraries}

description: The committed leaderboard, which two CPU cores can make
runs:
  - approach: [label_match, knn, label_tree, embedding_similarity]
    recipe: default
  - {approach: [label_match, knn, label_tree], recipe: default, dataset: [tib-sid, eurlex57k-chrono]}
  - {approach: label_match, recipe: default, dataset: [esco-tech, esco-house, esco-techwolf]}
  - {approach: label_match, recipe: tuned}
  - {approach: dual_encoder, recipe: default, seed: [0, 1, 2]}
  - {approach: dual_encoder, recipe: default, dataset: [tib-sid, eurlex57k-chrono]}
  - {approach: dual_encoder, recipe: zero-shot, dataset: [esco-tech, esco-house, esco-techwolf]}
  - {approach: rerank, recipe: [fast, default]}
  - {approach: rerank, recipe: default, dataset: [tib-sid, eurlex57k-chrono]}
  - {approach: qa_multianswer, recipe: paper, set: {mixed_precision: always}}
  - {approach: qa_multianswer, recipe: tuned}
  - approach: qa_multianswer
    recipe: tuned
    set: {prior: false, candidates: null, tagger_documents: 3000, sample.validation: z95, sample.test: z95,
          measure.flips: false}
  - {approach: [qa_multianswer, sequence_classifier, pair_similarity], recipe: paper, task: domains}
  - {approach: bilstm_aslcb, recipe: paper, name: bilstm}
  - {approach: trans_aslcb, recipe: cpu, name: trans}
  - {approach: ensemble, recipe: default, blend: [bilstm, trans]}
  - {approach: bilstm_aslcb, recipe: [bce, cb, sequence]}

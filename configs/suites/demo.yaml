description: Every approach that needs no server and installs nothing, on synthetic data, in minutes
defaults: {dataset: demo}
runs:
  - {approach: [label_tree, knn], name: sparse}
  - approach: label_match
  - {approach: ensemble, blend: [sparse]}
  - {approach: auto, set: {minutes: 1, members.rerank: null, members.dual_encoder: null}}
  - {approach: qa_multianswer, recipe: demo}
  - {approach: [embedding_similarity, dual_encoder, rerank], backbone: minilm-l6}
  - approach: bilstm_aslcb
    backbone: minilm-l6
    set: {epochs: 30, learning_rate: 0.02, units: 128, bias_start: -2, vector_length: 1}
  - {approach: trans_aslcb, recipe: cpu, backbone: minilm-l6, set: {batch_size: 16}}
  - {approach: sequence_classifier, backbone: minilm-l6, task: domains, set: {epochs: 2, learning_rate: 0.001}}
  - {approach: pair_similarity, backbone: minilm-l6, task: domains, set: {epochs: 2, learning_rate: 0.001}}

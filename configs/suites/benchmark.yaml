description: Every method on every data set, under one budget. It takes many hours
defaults:
  limit: {minutes: 30, memory: 16GB}
# Cheap cells come first, and each cell's first seed before its others.
runs:
  - name: small
    approach: &ours [label_tree, knn, label_match]
    dataset: &small [bibtex, cve-libraries, codiesp, delicious, ufet]
  - name: zero-shot
    approach: label_match
    dataset: &esco [esco-tech, esco-house, esco-techwolf]
  - {name: zero-shot, approach: dual_encoder, recipe: zero-shot, dataset: *esco}
  - {name: zero-shot, approach: embedding_similarity, dataset: *esco}
  - name: small
    approach: &libraries [xr_linear, parabel, bonsai, napkinxc, libmultilabel, one_vs_rest, fasttext]
    dataset: *small
  - name: large
    approach: *ours
    dataset: &large [eurlex57k, eurlex57k-chrono, tib-sid]
  - {name: small, approach: &costly [dual_encoder, rerank, auto], dataset: *small}
  - {name: zero-shot, approach: auto, dataset: *esco}
  - {name: large, approach: [dual_encoder, xr_linear], dataset: *large}

  - {name: seeds, approach: *ours, dataset: *small, seed: [1, 2]}
  - {name: seeds, approach: *libraries, dataset: *small, seed: [1, 2]}
  - {name: seeds, approach: *costly, dataset: *small, seed: [1, 2]}

  - name: tuned
    approach: [label_tree, knn, xr_linear, parabel, bonsai, napkinxc, libmultilabel]
    dataset: *small
    tune: {minutes: 5}

  # The recipes' own backbones know only English, and codiesp is Spanish.
  - &english {name: neural, approach: embedding_similarity, dataset: cve-libraries}
  - &spanish {name: neural, approach: embedding_similarity, dataset: codiesp, backbone: multilingual-minilm}
  - {<<: *english, approach: bilstm_aslcb, recipe: paper}
  - {<<: *spanish, approach: bilstm_aslcb, recipe: paper}
  - {<<: *english, approach: &neural [xr_transformer, attention_xml, trans_aslcb, bert_lwan], recipe: cpu}
  - {<<: *spanish, approach: *neural, recipe: cpu}
  # With the candidates of label_tree, and the tagger alone.
  - {<<: *english, approach: qa_multianswer, recipe: tuned, set: &taggers [{}, {candidates: null}]}
  - {<<: *spanish, approach: qa_multianswer, recipe: tuned, set: *taggers}

  - name: large
    approach: [parabel, napkinxc, fasttext, libmultilabel, bonsai, rerank, auto, one_vs_rest]
    dataset: *large

description: Every approach that calls another library, on synthetic data. It installs them first
defaults: {dataset: demo}
runs:
  - approach: mllm
  - {approach: xr_transformer, recipe: cpu}
  - approach: [one_vs_rest, parabel, bonsai, napkinxc, libmultilabel, xr_linear, fasttext]
  - {approach: [attention_xml, bert_lwan], recipe: cpu}

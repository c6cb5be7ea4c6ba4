description: Every approach that calls another library, on synthetic data. It installs them first
defaults: {dataset: demo}
runs:
  - approach: [one_vs_rest, parabel, bonsai, napkinxc, libmultilabel, xr_linear, fasttext]

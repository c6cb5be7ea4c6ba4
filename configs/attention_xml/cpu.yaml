description: A small network that starts from a small backbone's word-piece vectors, not from GloVe
backbone: minilm-l6

word_vectors: backbone
embed_dim: 128
freeze_embed_training: false
max_seq_length: 128
beam_width: 16
rnn_dim: 128
linear_size: [128]
post_encoder_dropout: 0.2
epochs: 8
batch_size: 16
learning_rate: 5.0e-3

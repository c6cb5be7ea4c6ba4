candidates.residual: null
candidates.residual.trainable_layers: null
candidates.unseen: null

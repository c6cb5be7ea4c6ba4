candidates.residual: null
candidates.residual.trainable_layers: null

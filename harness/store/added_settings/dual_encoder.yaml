static.label_norm: 0.0
static.emphasis: 0.0
mine_exactly: true

# The report's own figures, in percent, and the run that stands beside each.
title: The ASLCB report
dataset: eurlex57k
tables:
  - title: All 6,000 test acts
    source: report
    run: {backbone: minilm-l12, sample: full}
    columns:
      micro-F1: micro-F1
      macro-F1: macro-F1-train
      P@1: P@1
      nDCG@5: nDCG@5
      Hamming: hamming
    rows:
      - name: Untrained MiniLM
        run: {approach: embedding_similarity, recipe: paper}
        published: [5.11, 3.14, 16.95, 10.50, 0.160]
      - name: BiLSTM, BCE
        run: {approach: bilstm_aslcb, recipe: bce}
        published: [57.31, 24.88, 85.77, 74.45, 0.145]
      - name: BiLSTM, class-balanced
        run: {approach: bilstm_aslcb, recipe: cb}
        published: [61.29, 25.80, 85.35, 73.59, 0.084]
      - name: BiLSTM-ASLCB
        run: {approach: bilstm_aslcb, recipe: paper}
        published: [64.49, 24.69, 88.93, 75.53, 0.076]
      - name: BiLSTM-ASLCB, sequence
        run: {approach: bilstm_aslcb, recipe: sequence}
      - name: Trans-ASLCB
        run: {approach: trans_aslcb, recipe: paper}
        published: [63.94, 25.08, 88.10, 76.08, 0.085]
      - name: Trans-ASLCB, cpu
        run: {approach: trans_aslcb, recipe: cpu}

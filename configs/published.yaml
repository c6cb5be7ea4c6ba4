# Figures that others published for EURLEX57K's concepts, in percent. They are never ranked as runs.
open:
  - method: AttentionXML
    source: Gupta et al., KDD 2021
    metrics: {P@1: 93.61, P@5: 69.99, PSP@5: 67.85}
  - method: ZestXML
    source: Gupta et al., KDD 2021
    metrics: {P@1: 91.42, P@5: 69.50, PSP@5: 66.15}
  - method: Bonsai
    source: Gupta et al., KDD 2021
    metrics: {P@1: 91.53, P@5: 69.13, PSP@5: 64.44}
  - method: BERT-base
    source: Chalkidis et al., ACL 2019, as listed by Papers with Code
    metrics: {P@5: 68.7, RP@5: 79.6, nDCG@5: 82.3, micro-F1: 73.2}
  - method: BERT-LWAN
    source: LibMultiLabel's example for EUR-Lex-57k
    metrics: {P@1: 89.98, P@5: 67.85, RP@5: 78.47, nDCG@5: 80.98, micro-F1: 72.78, macro-F1: 26.20}
  - method: Trans-ASLCB
    source: The ASLCB report
    metrics: {P@1: 88.10, nDCG@5: 76.08, micro-F1: 63.94}
  - method: BiLSTM-ASLCB
    source: The ASLCB report
    metrics: {P@1: 88.93, nDCG@5: 75.53, micro-F1: 64.49}
gold-subdomains:
  - method: Multi-answer, legal-bert-fp
    source: The multi-answer paper, on its own sample of 362 acts
    metrics: {strict/F1: 30.66, relaxed/F1: 45.96}
  - method: Multi-answer, bert-base
    source: The multi-answer paper, on its own sample of 362 acts
    metrics: {strict/F1: 26.73, relaxed/F1: 46.35}

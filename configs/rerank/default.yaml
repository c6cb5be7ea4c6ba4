description: Candidates from label_tree, dual_encoder, knn and label_match
default: true

candidates:
  tree: {approach: label_tree, top: 30, top_rare: 10}
  encoder:
    approach: dual_encoder
    top: 20
    top_rare: 5
    # Without subwords it needs no backbone.
    config: {static: {subwords: false, width: 256}, hard_negatives: 0}
  knn:
    approach: knn
    top: 10
    config:
      features:
        - {fields: [title], min_documents: 2, max_documents: 4000}
  match: {approach: label_match, top: 15, top_rare: 10, top_unseen: 10}
families: {name_ngrams: true, agreement: true}

on_other_corpora:
  candidates.knn.config.features: [{fields: [title], min_documents: 2}]

# Chosen on validation.
on_datasets:
  eurlex57k:
    network: {top: 32}
  eurlex57k-chrono:
    # Later acts differ from the training acts, so both models are kept from fitting closely.
    repeat_discount: 0.5
    boosting: {trees: 400, patience: null, random_thresholds: true, feature_share: 0.2}
    network: {width: 64, epochs: 2, feature_dropout: 0.15, label_dropout: 0.5}
  tib-sid:
    backbone: multilingual-minilm
    lead: encoder
    folds: 5
    held_out_folds: 4
    name_analysis: {tokens: words, stemmer: german}  # The subjects' names are German.
    title_index: {fields: [title], min_documents: 2, max_documents: 4000}
    text_index: {fields: [body], word_pairs: false, max_terms: 400000, max_documents: 3000}
    families: {name_ngrams: true, agreement: true, citations: false, dates: false}
    candidates.match: null
    candidates.encoder:
      approach: dual_encoder
      top: 45
      top_unseen: 5
      config:
        epochs: 4
        hard_negatives: 0
        margin: 2
        static:
          term_norm: 0
          terms:
            - {fields: [title], min_documents: 2, max_terms: 100000}
            - {fields: [body], word_pairs: false, min_documents: 3, max_terms: 100000, max_documents: 4000}
            - &title_ngrams
              fields: [title]
              word_pairs: false
              min_documents: 2
              analysis: {tokens: characters, ngram_length: 5}
    candidates.knn.config: {neighbours: 100, features: [*title_ngrams]}
    candidates.tree:
      approach: label_tree
      top: 25
      config:
        arity: 128
        max_leaves: 600
        passes: 3
        beam: 5
        features:
          - {fields: [body], word_pairs: false, max_terms: 400000, max_documents: 9000}
          - {fields: [title], weight: 0.6, min_documents: 2}
          - {<<: *title_ngrams, weight: 0.7}

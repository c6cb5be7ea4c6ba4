"""One reader for each file format of corpora, documents and taxonomies."""

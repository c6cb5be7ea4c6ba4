description: Annif's own defaults, with the Snowball stemmer of the corpus's language
default: true

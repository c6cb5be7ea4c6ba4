"""The lexical method of Annif, from the National Library of Finland."""

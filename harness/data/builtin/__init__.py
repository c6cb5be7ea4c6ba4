"""The data sets that have a name, and the EuroVoc thesaurus."""

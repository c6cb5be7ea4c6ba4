description: The default weights, with the text analysis that was chosen on EURLEX57K
text_analysis: {tokens: alphanumeric, stemmer: english-plurals}

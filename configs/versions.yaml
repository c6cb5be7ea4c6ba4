# The built-in approaches that are past version 1. Tables mark the rows of earlier versions, and
# read this so as not to import every approach. A test compares it with the classes.
ensemble: "2"
label_tree: "2"
llm_rerank: "2"

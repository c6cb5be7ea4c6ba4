# `Dataset.label_fingerprints` of EURLEX57K, by data fingerprint, thesaurus fingerprint and task.
# The earliest records do not hold them, and need them to share a table with later runs.
# The tests compare them with the real data.
c7453d99c1f89be6-9b5122a3e1da598b-concepts:
  labels: "8226f3e82a60117a"
  hierarchy: "a1e1e6557fbd3493"
  lists: "2591e55920249499"
c7453d99c1f89be6-9b5122a3e1da598b-subdomains:
  labels: "85048a477f0878e8"
  hierarchy: "eaa3098b811c878d"
  lists: "beda657d89ee59a2"
c7453d99c1f89be6-9b5122a3e1da598b-domains:
  labels: "8ed2ef628b6fa97f"
  hierarchy: "0cd2849427ef05bc"
  lists: "62070d2997f9e299"

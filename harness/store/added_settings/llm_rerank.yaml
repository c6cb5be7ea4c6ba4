max_unusable_share: 1.0

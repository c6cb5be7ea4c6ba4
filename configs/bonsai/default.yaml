description: Omikuji's settings for Bonsai, on label_tree's features
default: true

description: The multi-label example of fastText's tutorial
default: true

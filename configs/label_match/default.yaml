description: Names and alternative names, matched as phrases and word by word
default: true


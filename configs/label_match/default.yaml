description: Names matched as phrases and word by word, with weights chosen on validation
default: true

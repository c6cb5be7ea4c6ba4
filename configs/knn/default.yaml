description: The 30 nearest documents by text and title
default: true


"""The contract that an approach implements, and how approaches and recipes are found."""

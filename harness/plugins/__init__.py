"""Help for those who write an approach."""

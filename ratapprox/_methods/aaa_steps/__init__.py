"""When to stop AAA, and the clean-up of its Froissart doublets."""

"""The steps of AAA: the iteration, the clean-up of Froissart doublets, and when to stop."""

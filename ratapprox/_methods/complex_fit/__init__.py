"""Best fits to complex values in one variable, proved by a weighted sum of squares."""

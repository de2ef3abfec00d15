"""Best fits in one variable by exchange, proved by the alternation of their error."""

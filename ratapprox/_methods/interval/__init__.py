"""A function on a whole interval: its samples, its symmetry and the peaks of an error."""

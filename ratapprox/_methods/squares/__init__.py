"""Least squares by variable projection, and the choice of its degree."""

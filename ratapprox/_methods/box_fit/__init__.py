"""Best fits in several variables whose type or whose samples are still to be chosen."""

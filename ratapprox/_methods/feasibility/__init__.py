"""The feasibility LP at an error level, which differential correction and bisection solve."""

"""The linear program behind differential correction and bisection, and its solvers."""

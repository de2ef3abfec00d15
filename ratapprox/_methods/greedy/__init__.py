"""AAA's greedy iteration, and the steps that keep its fit free of spurious poles."""

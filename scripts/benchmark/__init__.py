"""Benchmarks. Run them with `python scripts/benchmark`."""

"""The problems, the judges and the trials of scripts/sweep.py."""

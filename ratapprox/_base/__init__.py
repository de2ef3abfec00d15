"""What every layer shares: errors, types, progress, threads and small numerical routines."""

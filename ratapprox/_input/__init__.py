"""What users pass, checked and normalised once for every method."""

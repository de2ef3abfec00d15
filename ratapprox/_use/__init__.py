"""What users do with a fit: apply it to a matrix, export it as code, and store it."""

"""One file for each public method. The folders hold the steps that they share."""

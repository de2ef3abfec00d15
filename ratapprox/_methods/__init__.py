"""The fitting methods, one to a file, and the steps that they share."""

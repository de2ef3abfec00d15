"""Best fits by linear programs, each of which asks whether an error level can be reached."""

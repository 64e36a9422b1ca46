"""What each command does, from files and options to a result. It has no public names."""

"""The workbench's jobs, from a file and options to a result. It has no public names."""

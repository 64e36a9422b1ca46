"""The `classic` method."""

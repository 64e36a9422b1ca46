"""The `aode` method."""

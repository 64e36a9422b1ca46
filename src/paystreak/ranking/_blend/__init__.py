"""The `blend` method."""

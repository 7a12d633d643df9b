"""The `generated` style."""

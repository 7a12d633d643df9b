"""Over-the-air updates."""

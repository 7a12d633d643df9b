"""Scoring a guide on a maker's questions, and on a safety suite made from its own manual."""

"""Matching approved questions."""

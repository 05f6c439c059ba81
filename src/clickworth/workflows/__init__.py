"""Whole jobs: files in, steps in order."""

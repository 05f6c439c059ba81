"""Measuring visitor models on later data."""

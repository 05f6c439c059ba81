"""Measuring audiences against known converters."""

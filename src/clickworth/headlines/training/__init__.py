"""Fitting headline models to past tests."""

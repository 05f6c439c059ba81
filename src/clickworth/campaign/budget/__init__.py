"""Prices, bids and the forecast."""

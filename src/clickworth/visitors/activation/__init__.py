"""Putting visitors' worth to work on the ad platforms, and measuring what the ads added."""

"""The phrases that people would type to find a page."""

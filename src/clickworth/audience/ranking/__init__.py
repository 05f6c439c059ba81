"""Ordering an index's users by their odds of converting."""

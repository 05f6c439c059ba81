"""Decisions that turn priced keywords into a search campaign."""

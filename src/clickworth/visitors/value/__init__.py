"""The model of who will buy, and for how much."""

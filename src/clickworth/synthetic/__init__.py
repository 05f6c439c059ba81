"""A synthetic shop and the world around it, to show the product without anyone's data."""

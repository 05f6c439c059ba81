"""What a click on a keyword costs."""

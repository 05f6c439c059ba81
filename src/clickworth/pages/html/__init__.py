"""From HTML to a Page."""

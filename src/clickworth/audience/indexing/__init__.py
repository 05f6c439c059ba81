"""Writing an index of pages and visits to disk."""

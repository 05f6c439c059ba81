"""A page's keywords and ad lines: who writes them, and which of them may run."""

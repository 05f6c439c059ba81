"""Words, phrases and vectors."""

"""Which headline wins, and when a test can stop."""

"""Reading out A/B tests of headlines."""

"""Which searches a campaign bids on, which it stays out of, and where it runs."""

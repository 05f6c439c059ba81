"""Money: what is held for open bids, and what has been spent."""

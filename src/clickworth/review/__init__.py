"""A running account: what to cut, what to add and what to bid, tested on the account's own results."""

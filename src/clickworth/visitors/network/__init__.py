"""user2vec: the recurrent network that turns a visitor's events into a vector."""

"""`clickworth demo`: the whole chain, run on the synthetic shop."""

"""A plan as files: the report, the import files and the configuration of the bidder."""

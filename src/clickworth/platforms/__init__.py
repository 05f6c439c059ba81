"""The ad platforms' reports, import files and limits."""

"""The text of ads."""

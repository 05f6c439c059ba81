"""Stop words."""

from clickworth.text.languages import stop_words as stop_words

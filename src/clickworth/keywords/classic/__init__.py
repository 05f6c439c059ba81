"""The classic methods. Each scores a page's lemmas; a phrase scores the sum of its words."""

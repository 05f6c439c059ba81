"""The classic methods. Each scores a page's lemmas, and its phrases take their scores from those."""

"""The writer's keywords: the decoder and the quick ranker both propose, and a judge scores them all."""

from clickworth.keywords.writing.judge import write_keywords

__all__ = ["write_keywords"]

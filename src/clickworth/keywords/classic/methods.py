"""The classic methods by name."""

from clickworth.errors import ClickworthError, Message
from clickworth.keywords.candidates import Reading
from clickworth.keywords.classic.general import general_vectors
from clickworth.keywords.classic.similarity import central_words, with_neighbours
from clickworth.keywords.classic.space import Space
from clickworth.keywords.classic.textrank import textrank
from clickworth.keywords.classic.tfidf import Corpus, tfidf
from clickworth.keywords.keyword import Keyword
from clickworth.pages import Page
from clickworth.text.wordvectors import WordVectors


def rank_classic(
    page: Page, method: str, corpus: Corpus | None, vectors: WordVectors | None
) -> list[Keyword]:
    """All the page's words and phrases, best first."""
    reading = Reading.of(page)
    if not reading.counts:
        return []
    if method == "tfidf":
        return reading.keywords(tfidf(reading, corpus))
    if method == "textrank":
        return reading.keywords(textrank(reading))
    vectors = vectors or general_vectors(page.language)
    space = Space.of(reading, vectors)
    if not space.lemmas:
        raise ClickworthError(
            Message(
                "{page} has no word that the vectors know. Give {@vectors} in its language, or "
                "train them with `clickworth keywords vectors`.",
                page=page.id or "The page",
            )
        )
    if method == "word2vec-textrank":
        return reading.keywords(central_words(space))
    if method == "textrank-word2vec":
        return with_neighbours(reading, space, vectors)
    from clickworth.keywords.classic import clusters  # scikit-learn is slow to import

    labels = clusters.dbscan_labels(space) if method == "clusters-dbscan" else clusters.kmeans_labels(space)
    return reading.keywords(clusters.representatives(space, labels))

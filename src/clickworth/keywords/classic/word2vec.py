"""word2vec on the user's own pages, which knows their brands and models."""

from collections.abc import Mapping

import numpy as np

from clickworth.errors import ClickworthError, require_extra
from clickworth.keywords.candidates import Reading
from clickworth.pages import Page, PageInput, map_pages
from clickworth.text.tagging import FUNCTION
from clickworth.text.wordvectors import VectorTable

DIMENSIONS = 100
MIN_WORDS = 100
_SMALL_CORPUS_WORDS = 100_000
# Small corpora get more passes, towards this many words seen in all.
_WORDS_TO_SEE, _MIN_EPOCHS, _MAX_EPOCHS = 5_000_000, 5, 100


def train_vectors(sources: PageInput, *, columns: Mapping[str, str] | None = None) -> VectorTable:
    """Train CBOW with negative sampling. The same pages give the same vectors."""
    require_extra("classic", "gensim", "Training word2vec")
    from gensim.models import Word2Vec

    sentences = [sentence for page in map_pages(_sentences, sources, columns) for sentence in page]
    size = sum(map(len, sentences))
    if size < MIN_WORDS:
        raise ClickworthError(
            f"The pages hold {size} words besides stop words, and word2vec needs {MIN_WORDS}. Add pages."
        )
    model = Word2Vec(
        sentences,
        vector_size=DIMENSIONS,
        sg=0,
        negative=5,
        min_count=1 if size < _SMALL_CORPUS_WORDS else 2,
        epochs=min(max(_WORDS_TO_SEE // size, _MIN_EPOCHS), _MAX_EPOCHS),
        seed=0,
        workers=1,  # threads would make the result vary
    )
    return VectorTable(dict(model.wv.key_to_index), model.wv.vectors.astype(np.float16))


def _sentences(page: Page) -> list[list[str]]:
    sentences: dict[int, list[str]] = {}
    for clause in Reading.of(page).clauses:
        kept = (word for word, found in zip(clause.written, clause.tags, strict=True) if found != FUNCTION)
        sentences.setdefault(clause.sentence, []).extend(map(str.lower, kept))
    return list(sentences.values())

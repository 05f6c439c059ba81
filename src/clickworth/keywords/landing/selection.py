"""From judged phrases to the list that the user gets."""

import numpy as np

from clickworth.keywords.keyword import Keyword
from clickworth.keywords.landing.network import Floats
from clickworth.keywords.landing.phrases import Candidates
from clickworth.keywords.landing.reading import Reading
from clickworth.keywords.landing.vocabulary import Vocabulary


def select(
    reading: Reading, vocabulary: Vocabulary, candidates: Candidates, chances: Floats, top: int
) -> list[Keyword]:
    words = [reading.words[word] for word in vocabulary.words]
    return [
        Keyword(" ".join(words[w] for w in candidates.words[i] if w < len(words)), float(chances[i, 0]))
        for i in np.argsort(-chances[:, 0], kind="stable")[:top]
    ]

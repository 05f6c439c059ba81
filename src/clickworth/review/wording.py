"""The words and the meaning of many searches, as sparse matrices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, hstack

from clickworth.stats import Floats
from clickworth.text.phrases import stemmer, words
from clickworth.text.vectors import Vectors, piece_table, pieces

Ids = NDArray[np.integer]
_BATCH = 20_000


@dataclass(frozen=True)
class Wording:
    """Each distinct word is stemmed and cut into pieces once, however many texts have it.

    >>> wording = Wording.of(["oak desks", "desk"], "en")
    >>> wording.vocabulary, wording.stem_ids.tolist(), wording.lengths.tolist()
    (['oak', 'desks', 'desk'], [0, 1, 1], [2, 1])
    """

    vocabulary: list[str]
    word_ids: Ids
    """All texts' words, end to end."""
    lengths: Ids
    stem_ids: Ids
    """For each word of the vocabulary."""
    meaning: csr_array
    """Weights on the rows of `table`, by which each text's unit vector is `meaning @ table`."""
    table: Vectors

    @classmethod
    def of(cls, texts: Iterable[str], language: str) -> "Wording":
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        sizes: list[int] = []

        def numbered() -> Iterator[int]:
            for text in texts:
                sizes.append(len(found := words(text)))
                yield from map(numbers.__getitem__, found)

        word_ids, vocabulary = np.fromiter(numbered(), np.int32), list(numbers)
        stems: defaultdict[str, int] = defaultdict(count().__next__)
        stem_ids = np.array([stems[stem] for stem in map(stemmer(language), vocabulary)], np.int32)
        lengths = np.array(sizes, np.int32)
        return cls(vocabulary, word_ids, lengths, stem_ids, *_meaning(vocabulary, word_ids, lengths))

    @property
    def text_ids(self) -> Ids:
        """For each of `word_ids`, the text that it stands in."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def stems(self) -> csr_array:
        """Give a row for each text, with a one for each of its stems."""
        matrix = _counts(self.stem_ids[self.word_ids], self.lengths)
        matrix.data[:] = 1
        return matrix

    def phrases(self) -> tuple[csc_array, Ids]:
        """Give a column for each word and each pair of neighbours, with a one for each text that has it.

        With it come each column's two word ids. The second is -1 for a single word.
        """
        texts, ids, size = self.text_ids, self.word_ids, max(len(self.vocabulary), 1)
        follows = texts[1:] == texts[:-1]
        pairs, columns = np.unique((ids[:-1].astype(np.int64) * size + ids[1:])[follows], return_inverse=True)
        both = [_counts(ids, self.lengths), _counts(columns, (self.lengths - 1).clip(0))]
        matrix = hstack(both, format="csr").tocsc()
        matrix.data[:] = 1
        single = np.column_stack([np.arange(both[0].shape[1]), np.full(both[0].shape[1], -1)])
        return matrix, np.vstack([single, np.column_stack(np.divmod(pairs, size))])

    def typicality(self, weights: Floats) -> Floats:
        """Give each text's cosine with the weighted mean of all."""
        centre = (weights.astype(np.float32) @ self.meaning) @ self.table
        return np.asarray(self.meaning @ (self.table @ centre) / max(np.linalg.norm(centre), 1e-9), float)


def _counts(ids: Ids, lengths: Ids) -> csr_array:
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    shape = (len(lengths), int(ids.max(initial=-1)) + 1)
    matrix = csr_array((np.ones(len(ids), np.float32), ids.astype(np.int32), starts), shape)
    matrix.sum_duplicates()
    return matrix


def _meaning(vocabulary: list[str], word_ids: Ids, lengths: Ids) -> tuple[csr_array, Vectors]:
    batches = [pieces(vocabulary[at : at + _BATCH]) for at in range(0, len(vocabulary) or 1, _BATCH)]
    piece_ids, piece_counts = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    used, piece_ids = np.unique(piece_ids, return_inverse=True)
    table = piece_table()[used].astype(np.float32)
    meaning = _counts(word_ids, lengths) @ _counts(piece_ids, piece_counts)
    norms = [
        np.linalg.norm(meaning[at : at + _BATCH] @ table, axis=1) for at in range(0, len(lengths), _BATCH)
    ]
    meaning.data /= np.repeat(np.concatenate([*norms, []]), np.diff(meaning.indptr)).clip(1e-9)
    return meaning, table

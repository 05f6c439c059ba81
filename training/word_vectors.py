"""Make the English word vectors of the classic keyword methods: python training/word_vectors.py"""

import numpy as np
import simplemma
import wordfreq

from clickworth.keywords.classic.general import FOLDER, KIND, VERSION
from clickworth.storage import Stored, save_model
from clickworth.text import minilm
from clickworth.text.tagging import ADJECTIVE, GERUND, NOUN, VERB, lemma, word_tag
from clickworth.text.vectors import unit

CANDIDATES = 80_000
DIMENSIONS = 96
# No advertiser wants these, or words like them, offered as neighbours.
UNWANTED = ["porn", "sex", "erotic", "nude", "fuck", "shit", "whore", "penis", "vagina", "rape", "racist"]
UNWANTED_SIMILARITY = 0.62


def is_dictionary_word(word: str) -> bool:
    """A base form that the dictionary writes in lower case, which leaves out names."""
    return (
        len(word) > 2
        and word.isascii()
        and word.isalpha()
        and simplemma.is_known(word, "en")
        and simplemma.lemmatize(word, "en").islower()
        and word_tag(word) in (NOUN, ADJECTIVE, VERB, GERUND)
        and lemma(word) == word
    )


def main() -> None:
    words = list(filter(is_dictionary_word, wordfreq.top_n_list("en", CANDIDATES)))
    vectors = minilm.embed(words)
    wanted = (vectors @ minilm.embed(UNWANTED).T).max(axis=1) < UNWANTED_SIMILARITY
    words, vectors = np.array(words)[wanted], vectors[wanted]
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1][:, :DIMENSIONS]
    reduced = unit(vectors @ axes)
    arrays = {
        "words": np.frombuffer(" ".join(words).encode(), np.uint8),
        "vectors": np.round(127 * reduced / np.abs(reduced).max(axis=1, keepdims=True)).astype(np.int8),
    }
    save_model(FOLDER, KIND, Stored(VERSION, {}, arrays), compress=True)
    print(f"Saved {len(words):,} words to {FOLDER}")


if __name__ == "__main__":
    main()

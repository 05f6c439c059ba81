"""Signs of a malformed phrase that are too rare for the soundness network to learn."""

from collections.abc import Collection

import numpy as np

from clickworth.keywords.landing.network import Flags, Floats
from clickworth.keywords.landing.phrases import Candidates
from clickworth.keywords.landing.purposes import Purposes
from clickworth.keywords.landing.reading import Reading
from clickworth.keywords.landing.runs import BANDS, MAX_LENGTH
from clickworth.keywords.landing.vocabulary import Vocabulary
from clickworth.keywords.landing.words import Role
from clickworth.text.tagging import ADJECTIVE, ADVERB, PARTICIPLE, word_tag

# What a phrase keeps of its chance to be sound for each weak sign. A strong sign leaves nothing.
_WEAK = 0.8
# The share of a word's mentions with one neighbour from which the two are one name.
_BOUND = 0.5
_SYNONYMS = 0.5
# What any site says of itself. These words alone name no offer.
_BOILERPLATE = frozenset("free shipping delivery get shop buy official site website online".split())
_FREE_OR_OFFICIAL = ("free", "official")
_NOT_FOR_BUYERS = frozenset(["discontinued", "unavailable", "faq", "faqs"])


def penalties(reading: Reading, vocabulary: Vocabulary, candidates: Candidates) -> Floats:
    """Give the factor for each English phrase's chance to be sound: 1 where there is no sign."""
    page, edge, words, lengths = vocabulary.on_page, vocabulary.edge, candidates.words, candidates.lengths
    each = np.arange(len(words))
    last = words[each, lengths - 1]
    padded = np.pad(words, ((0, 0), (1, 1)), constant_values=edge)
    torn = np.maximum(page.second_torn[padded[:, :-2], words], page.first_torn[words, padded[:, 2:]])

    # "fleet gps watches" for Fleet Feet
    needs_rest = vocabulary.in_brand & vocabulary.is_name & (np.array(vocabulary.words) != reading.domain)
    half_a_name = (np.append(needs_rest, False)[words] & (torn >= _BOUND)).any(1)
    half_a_name &= np.append(vocabulary.in_brand, False)[words].sum(1) < vocabulary.in_brand.sum()

    # "bicycle bike lock"
    left, right = (words[:, side] for side in np.triu_indices(MAX_LENGTH, 1))
    alike = np.pad(vocabulary.vectors @ vocabulary.vectors.T > _SYNONYMS, (0, 1)) & (page.soon_after == 0)
    synonyms = alike[left, right].any(1)

    # "silver fashion belt" for a buckle
    ends = candidates.endings(vocabulary.layout)
    never_ends = (ends[:, :BANDS].sum(1) > 1) & (ends[:, -2] == 0)
    describes = np.array([word_tag(word) in (ADJECTIVE, PARTICIPLE, ADVERB) for word in vocabulary.words])
    is_head = vocabulary.chances[:, Role.LAST] > 0.5
    unfinished = [
        never_ends,
        page.first_torn[last, edge] > 0.65,
        (page.share_of_first[last, edge] < 0.15) & ~is_head[last],
        (describes & ~vocabulary.is_name)[last],
    ]
    weak = np.sum(unfinished, axis=0) * ~vocabulary.in_brand[last] + (
        page.second_torn[edge, words[:, 0]] > 0.8
    )
    purposes = Purposes(reading)
    glued = [purposes.is_glued([vocabulary.words[w] for w in own if w < edge]) for own in words.tolist()]
    strong = half_a_name | synonyms | glued | _sells_nothing(vocabulary, candidates)
    kept: Floats = (_WEAK**weak * ~strong).astype(np.float32)
    return kept


def _sells_nothing(vocabulary: Vocabulary, candidates: Candidates) -> Flags:
    """As in "get free shipping", "discontinued kettles", and the "payroll works" of "how payroll works"."""

    def marked(among: Collection[str]) -> Flags:
        """Not where the word is in the brand or in the core offer."""
        own = vocabulary.in_brand | (vocabulary.chances[:, Role.CORE] > 0.5)
        return np.append(np.array([word in among for word in vocabulary.words]) & ~own, False)

    words = candidates.words
    generic = np.array([word in _BOILERPLATE for word in vocabulary.words] + [True])
    last = words[np.arange(len(words)), candidates.lengths - 1]
    empty = generic[words].all(1) & marked(_FREE_OR_OFFICIAL)[words].any(1)
    found: Flags = empty | marked(_NOT_FOR_BUYERS)[words].any(1) | marked(["works"])[last]
    return found

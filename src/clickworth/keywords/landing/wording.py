"""Rules that no keyword may break, and how a keyword is written out."""

import re
from itertools import pairwise

import numpy as np

from clickworth.keywords.landing.network import Flags, Ints
from clickworth.keywords.landing.reading import Gap, Reading, Zone
from clickworth.keywords.landing.runs import BANDS
from clickworth.keywords.landing.vocabulary import Vocabulary
from clickworth.text.tagging import ADJECTIVE, NOUN, VERB, word_tag

_NEVER_FIRST = frozenset(["me", "under", "without", "vs"])
_NEVER_LAST = frozenset(["near", "under", "without", "vs", "best", "buy", "new", "get", "find", "try"])
_FREE_OFFERS = frozenset(["plan", "tier", "version", "edition", "forever"])
_MEASURE = re.compile(r"[\d.,/x]+[a-z]{0,2}|area")
_ORDINALS = ("st", "nd", "rd", "th")


def is_well_formed(reading: Reading, vocabulary: Vocabulary, phrases: Ints) -> Flags:
    """For phrases filled out with the edge."""
    edge = vocabulary.edge
    padded = np.pad(phrases, ((0, 0), (1, 1)), constant_values=edge)
    left, right = padded[:, :-1], padded[:, 1:]
    sound = _keeps_compounds(reading, vocabulary, phrases, left, right)
    sound &= _keeps_numbers(vocabulary, phrases, left, right)
    if reading.language == "en":
        sound &= _english_neighbours(vocabulary)[left, right].all(1)
        sound &= _is_truly_free(reading, vocabulary, phrases)
    else:
        sound &= _is_quoted(reading, vocabulary, phrases)
    well_formed: Flags = sound & _can_be_the_subject(reading, vocabulary)[phrases].any(1)
    return well_formed


def _can_be_the_subject(reading: Reading, vocabulary: Vocabulary) -> Flags:
    """A stop word, a letter, a size or a place does not say what is wanted."""
    names = np.array([len(word) > 1 and not _MEASURE.fullmatch(word) for word in vocabulary.words])
    names &= ~reading.is_stop[vocabulary.chosen] & ~vocabulary.is_link
    # Searches have games and programs after "in" too. A title with nothing else is about one of those.
    others = names & ~vocabulary.is_place & ~vocabulary.in_brand
    if (others & vocabulary.in_zone[:, Zone.TITLE_START]).any():
        names &= vocabulary.in_brand | ~vocabulary.is_place
    return np.append(names, False)


def _are_numbers(vocabulary: Vocabulary) -> Flags:
    return np.array([not any(map(str.isalpha, word)) for word in vocabulary.words] + [False])


def _keeps_compounds(
    reading: Reading, vocabulary: Vocabulary, phrases: Ints, left: Ints, right: Ints
) -> Flags:
    """A word that the page only has as part of a compound, like the "c" of "USB-C", stays in one."""
    chosen = vocabulary.chosen
    bound = reading.is_bound[chosen] | reading.is_compound[chosen] & reading.is_stop[chosen]
    bound &= ~vocabulary.is_link & ~(vocabulary.in_brand & ~reading.is_bound[chosen])
    glued = vocabulary.on_page.glued[left, right] > 0
    kept: Flags = (~np.append(bound, False)[phrases] | glued[:, :-1] | glued[:, 1:]).all(1)
    return kept


def _keeps_numbers(vocabulary: Vocabulary, phrases: Ints, left: Ints, right: Ints) -> Flags:
    """A number stays beside a word that the page has beside it."""
    inner: Flags = (left < vocabulary.edge) & (right < vocabulary.edge)
    beside: Flags = (vocabulary.on_page.seen[left, right] > 0) & inner
    kept = ~_are_numbers(vocabulary)[phrases] | beside[:, :-1] | beside[:, 1:]
    return np.asarray(kept.all(1))


def _english_neighbours(vocabulary: Vocabulary) -> Flags:
    """Which word, or edge, may come after which."""
    words = vocabulary.words
    may = np.ones((len(words) + 1, len(words) + 1), bool)
    for i, word in enumerate(words):
        if vocabulary.in_brand[i]:
            continue
        ordinal = word[0].isdigit() and word.endswith(_ORDINALS)
        may[-1, i] = word not in _NEVER_FIRST or vocabulary.on_page.share_of_second[-1, i] > 0.5
        may[i, -1] = word not in _NEVER_LAST and not word.endswith("'s") and not ordinal
        if word == "me":
            may[:-1, i] &= [other == "near" for other in words]
    return may


def _is_truly_free(reading: Reading, vocabulary: Vocabulary, phrases: Ints) -> Flags:
    """ "Free" needs the page's word for it: a free quote does not make "free pet insurance"."""
    if "free" not in vocabulary.words or offer_is_free(reading):
        return np.ones(len(phrases), bool)
    free, page = vocabulary.words.index("free"), vocabulary.on_page
    content = np.append(~vocabulary.is_link, False)
    before_it = (page.seen[free] > 0) | (page.glued[:, free] > 0)
    true: Flags = (phrases != free).all(1) | (before_it & content)[phrases].any(1)
    return true


def offer_is_free(reading: Reading) -> bool:
    """As in "a free plan", or a title that ends "for free"."""
    for at in np.flatnonzero(reading.tokens == reading.words.index("free")):
        before, _, after = (
            reading.words[word] for word in reading.tokens.take([at - 1, at, at + 1], mode="clip")
        )
        if reading.gaps[at + 1] <= Gap.SPACE and after in _FREE_OFFERS:
            return True
        if before in ("for", "is") and reading.zones[at] <= Zone.H1:
            return True
    return False


def _is_quoted(reading: Reading, vocabulary: Vocabulary, phrases: Ints) -> Flags:
    """Outside English: a noun phrase as the page has it, or one with the brand before it."""
    lengths = (phrases < vocabulary.edge).sum(1)
    brand = np.append(vocabulary.in_brand, False)[phrases].cumprod(1).sum(1)
    skipped = np.where((brand == vocabulary.in_brand.sum()) & (brand < lengths), brand, 0)
    counts = np.zeros((len(phrases), BANDS + 3), np.float32)
    for start, end in set(zip(skipped.tolist(), lengths.tolist(), strict=True)):
        these = (skipped == start) & (lengths == end)
        counts[these] = vocabulary.layout.occurrences(phrases[these, start:end])
    opens, closes, whole = counts[:, BANDS:].T
    quoted = (whole > 0) | (counts[:, :BANDS].sum(1) > 1) & (opens + closes > 0)
    in_title = counts[:, 0] > 0
    tags = _foreign_tags(reading, vocabulary)[phrases]
    last = tags[np.arange(len(phrases)), lengths - 1]
    # A title's verb may belong in a search ("Ferienvilla mieten"); the text's verbs are its sentences'.
    nominal = (tags == NOUN).any(1) & (tags[:, 0] != VERB) & ((tags != VERB).all(1) | in_title)
    unfinished = (last == ADJECTIVE) & (reading.language == "de")
    sound: Flags = quoted & nominal & ~unfinished & (in_title | (skipped == 0))
    return sound


def _foreign_tags(reading: Reading, vocabulary: Vocabulary) -> np.ndarray:
    capitalised = np.bincount(reading.tokens, reading.capitals > 0) * 2 >= np.bincount(reading.tokens)
    spellings = zip(vocabulary.words, capitalised[vocabulary.chosen], strict=True)
    return np.array([word_tag(w.capitalize() if big else w, reading.language) for w, big in spellings] + [""])


def write_out(reading: Reading, vocabulary: Vocabulary, phrases: Ints) -> list[str]:
    """With the hyphens and other joints that the page mostly has: "usb-c docks", "b&h", "l'hôtel"."""
    joints = word_joints(reading)
    written = []
    for phrase in phrases.tolist():
        words = [vocabulary.words[word] for word in phrase if word < vocabulary.edge]
        written.append(words[0] + "".join(joints.get(pair, " ") + pair[1] for pair in pairwise(words)))
    return written


def word_joints(reading: Reading) -> dict[tuple[str, str], str]:
    """Give the pairs of words that the page mostly joins, each with its joint."""
    tokens, gaps = reading.tokens, reading.gaps[1:-1]
    pairs = tokens[:-1] * len(reading.words) + tokens[1:]
    glued, first, counts = np.unique(pairs[gaps == Gap.GLUE], return_index=True, return_counts=True)
    spaced = np.sort(pairs[(gaps == Gap.SPACE) & (reading.zones[1:] != Zone.URL)])
    usual = counts >= spaced.searchsorted(glued, "right") - spaced.searchsorted(glued)
    return {
        (reading.words[tokens[at]], reading.words[tokens[at + 1]]): reading.separators[at + 1].replace(
            "’", "'"
        )
        for at in np.flatnonzero(gaps == Gap.GLUE)[first[usual]].tolist()
    }

"""From judged phrases to the list that the user gets."""

import numpy as np

from clickworth.keywords.landing.network import Floats
from clickworth.keywords.landing.phrases import Verdict

CORE_GUESSES = 3
"""So many likeliest wordings of the core offer are kept among the best: to miss it costs most."""
SOUND_ENOUGH = 0.93
"""A phrase that is less likely than this to read as a search loses in proportion."""
TRUSTED = 10
STRICTNESS = 6
"""The power of that loss after the TRUSTED best, where a shaky phrase has little to make up for it."""
UNSOUND = 0.5
"""A phrase below this is dropped, unless it may be the core offer."""
REWORDING = 0.9
"""What a phrase keeps of its score for each better phrase that says nearly the same."""
_NEARLY_THE_SAME = 0.65


def select(holds: Floats, verdicts: Floats, sound: Floats, top: int) -> list[tuple[int, float]]:
    """Rows and their scores, best first. `holds` has a row for each phrase and a column for each stem."""
    kept = np.minimum(sound.astype(np.float64) / SOUND_ENOUGH, 1)
    left = verdicts[:, Verdict.GOOD] * kept
    open_ = sound >= UNSOUND
    core = np.argsort(-verdicts[:, Verdict.CORE], kind="stable")
    core = core[sound[core] > 0][:CORE_GUESSES]
    open_[core] = True
    left[core] = np.maximum(left[core], np.sort(left)[1 - TRUSTED :][0])
    sizes = holds.sum(1)
    picks = []
    for place in range(1, min(top, open_.sum()) + 1):
        best = int(np.where(open_, left, -1).argmax())
        picks.append((best, float(left[best])))
        open_[best] = False
        shared = holds @ holds[best]
        same = shared >= _NEARLY_THE_SAME * (sizes + sizes[best] - shared)
        same[core] = False
        left[same] *= REWORDING
        if place == TRUSTED:
            left *= kept**STRICTNESS
    return picks

"""Lines that belong to a site's controls and notices, whatever their markup."""

import re

from clickworth.text.languages import any_of, word_list

_CONTROL = any_of("controls")
_LONGEST_CONTROL = 100
_DECORATION = " .…!:›»→>+"
_COOKIE_NOTICE = any_of("cookie_notices")
_COPYRIGHT = re.compile(r"(?:copyright|©) ?©? ?(?:\d{4}|by)")
_RIGHTS = word_list("rights_reserved")
_LONGEST_COPYRIGHT = 250
# Data and templates that were meant for the page's scripts.
_CODE = ('{"', '[{"', "{{")


def is_furniture(line: str) -> bool:
    """Say whether a line is a button, a cookie notice, a copyright line or a script's data."""
    line = line.lower()
    return bool(
        (len(line) <= _LONGEST_CONTROL and _CONTROL.fullmatch(line.strip(_DECORATION)))
        or line.startswith(_CODE)
        or ("cookie" in line and _COOKIE_NOTICE.search(line))
        or (
            len(line) <= _LONGEST_COPYRIGHT
            and (_COPYRIGHT.match(line) or any(map(line.__contains__, _RIGHTS)))
        )
    )

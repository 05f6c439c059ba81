"""A form that was made from declared options, as the library's keyword arguments."""

from collections.abc import Mapping
from typing import Any

from clickworth.options import Option
from clickworth.web.forms import Form
from clickworth.web.tasks.context import JobContext


def library_options(form: Form, declared: Mapping[str, Option], context: JobContext) -> dict[str, Any]:
    """Give the options that were filled in, with a path for each upload."""
    given = {name: value for name, value in form if name in declared and value not in (None, [])}
    given |= {name: context.paths(ids) for name, ids in given.items() if declared[name].kind == "files"}
    return given | {
        name: context.paths(ids)[0] for name, ids in given.items() if declared[name].kind == "file"
    }

"""A synthetic request to try for each kind of job. This runs in the background process."""

from pathlib import Path
from tempfile import TemporaryDirectory

from clickworth.synthetic.inputs import HEADLINES, PHRASES, write_inputs
from clickworth.web.forms import ExampleKind
from clickworth.web.recording import record, with_uploads
from clickworth.web.store import JobStore
from clickworth.web.uploads import Upload

_INDEX = "Example index (synthetic)"


def example(data: Path, kind: ExampleKind) -> tuple[dict[str, object], list[Upload]]:
    store = JobStore(data)
    with TemporaryDirectory() as folder:
        files = write_inputs(Path(folder))
        # No example has a price export: made-up prices could pass for the user's own.
        requests: dict[ExampleKind, dict[str, object]] = {
            "plan": {"pages": [files.landing_page], "budget": 40},
            "review": {"reports": [files.search_terms, files.account]},
            "prices": {"phrases": list(PHRASES)},
            "headlines": {"headlines": list(HEADLINES)},
            "readout": {"table": [files.headline_tests]},
            "visitors": {"events": [files.events], "horizon": "7d"},
            "index": {"title": _INDEX, "pages": [files.articles], "visits": [files.visits]},
            "audience": {"pages": [files.landing_page], "converters": [files.converters]},
        }
        if kind == "audience":
            built = [index.id for index in store.indexes() if index.title == _INDEX]
            requests[kind]["index"] = built[0] if built else record(data, "index", **requests["index"]).id
        return with_uploads(store, {"title": "Example (synthetic)"} | requests[kind])

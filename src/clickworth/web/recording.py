"""Results made outside the server, kept where the web page shows them."""

from pathlib import Path

from clickworth.errors import ClickworthError
from clickworth.web.forms import FORMS, Kind
from clickworth.web.jobs import Job
from clickworth.web.store import JobStore
from clickworth.web.uploads import Upload
from clickworth.web.worker import perform


def record(data: Path, kind: Kind, **fields: object) -> Job:
    """Run one of the page's jobs in this process. The fields are the API's, with a Path for each upload."""
    store = JobStore(data)
    store.prepare()
    with store.new_job(FORMS[kind].model_validate(with_uploads(store, fields)[0])) as job:
        perform(store, job)
    if error := job.status().error:
        raise ClickworthError(error)
    return job


def with_uploads(store: JobStore, fields: dict[str, object]) -> tuple[dict[str, object], list[Upload]]:
    """The fields with each list of Paths uploaded, and those uploads."""
    uploads = {
        name: [store.uploads.copy(path) for path in value]
        for name, value in fields.items()
        if isinstance(value, list) and value and isinstance(value[0], Path)
    }
    ids = {name: [upload.id for upload in group] for name, group in uploads.items()}
    return fields | ids, [upload for group in uploads.values() for upload in group]

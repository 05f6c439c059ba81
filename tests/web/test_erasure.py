import json

import polars as pl

from clickworth.config import Config
from clickworth.live import VisitorStore
from clickworth.web.erasure import erase_everywhere
from clickworth.web.forms import IndexForm, VisitorsForm
from clickworth.web.records import Completion
from clickworth.web.store import JobStore
from clickworth.web.tasks.context import JobContext


def test_erasure_reaches_results_uploads_and_indexes(tmp_path):
    store = JobStore(data := tmp_path / "data")
    store.prepare()

    def upload(name, *users):
        frame = pl.DataFrame({"Kunde": users, "timestamp": "2024-03-01", "event": "view"})
        frame.rename({"Kunde": "Kunde" if name.endswith("csv") else "user_id"}).write_csv(
            path := tmp_path / name
        )
        return store.uploads.copy(path).id

    def finished(form, *users):
        with store.new_job(form) as job:
            work = JobContext(store, job, form, {})
            work.table("visitors", pl.DataFrame({"user_id": users, "value": 1.5}))
            work.save()
            job.end(Completion(state="done"))
        return job

    events, others = upload("events.csv", "annika-laptop", "007"), upload("others.txt", "annika-laptop2")
    scores = finished(
        VisitorsForm(events=[events], columns={"user_id": "Kunde"}), "annika-laptop", "007", "=bob"
    )
    index = finished(IndexForm(visits=[upload("visits.txt", "annika")]), "007")
    with VisitorStore.open(Config(data=data)) as visitors:
        visitors.record({"user_id": "annika", "anonymous_id": "annika-laptop", "event": "view"})
        assert erase_everywhere(visitors, data, ["annika"]) == ["annika", "annika-laptop"]
        assert [path.parent.name for path in data.rglob("*.*") if b"annika" in path.read_bytes()] == [others]
        assert erase_everywhere(visitors, data, ["007", "stranger"]) == ["007"]
    assert (scores.status().state, index.exists()) == ("done", False)
    assert (scores.files / "visitors.csv").read_text("utf-8-sig").split() == ["user_id,value", "'=bob,1.5"]
    shown = json.loads(scores.result_path.read_text())["tables"]["visitors"]
    assert shown == {"total": 1, "rows": [{"user_id": "=bob", "value": 1.5}]}

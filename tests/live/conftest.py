from pathlib import Path

import polars as pl
import pytest

from clickworth.config import Config
from clickworth.live import VisitorStore
from clickworth.visitors import VisitorModel

SAVED = Path(__file__).parents[1] / "visitors" / "saved"


@pytest.fixture(scope="session")
def model_folder():
    return SAVED / "format-1"


@pytest.fixture(scope="session")
def model(model_folder):
    return VisitorModel.load(model_folder)


@pytest.fixture(scope="session")
def refitted(tmp_path_factory):
    """The folder of another model, which has no network."""
    days = [(user, day) for user in range(150) for day in range(1 + user % 5, 29, 2 + user % 7)]
    events = [
        {"user_id": user, "timestamp": f"2024-03-{day:02} 10:{user % 60:02}:07", "event": event}
        for user, day in days
        for event in ("page_view", "purchase")[: 1 + ((user + day) % 3 == 0)]
    ]
    folder = tmp_path_factory.mktemp("refitted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("clickworth.visitors.value.fitting.find_spec", lambda name: None)
        VisitorModel.fit(events, horizon="5d").save(folder)
    return folder


@pytest.fixture(scope="session")
def events():
    return pl.read_csv(SAVED / "events.csv", infer_schema=False).to_dicts()


@pytest.fixture
def config(tmp_path, store, model_folder):
    return Config(visitor_model=model_folder, data=tmp_path / "data", store=store)


@pytest.fixture
def visitors(config):
    with VisitorStore.open(config) as opened:
        yield opened


@pytest.fixture(scope="session")
def agrees():
    """Check a way of asking, `(id, at) -> probability`, against `score` on the same events."""

    def check(ask, model, events, at):
        scores = dict(model.score(events, at=at).select("user_id", "probability").iter_rows())
        assert {user: ask(user, at) for user in scores} == pytest.approx(scores, rel=1e-3, abs=1e-7)

    return check

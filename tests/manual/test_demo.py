import polars as pl
import pytest

from clickworth.synthetic.inputs import write_inputs

KINDS = ("plan", "review", "prices", "headlines", "readout", "visitors", "index", "audience")


def test_every_screen_shows_something_synthetic_and_nothing_is_left_behind(terminal, tmp_path):
    (tmp_path / "clickworth-data").mkdir()
    with terminal.serving("demo") as client:
        jobs = client.get("/api/jobs").json()
        assert sorted((job["kind"], job["state"]) for job in jobs) == [
            (kind, "done") for kind in sorted(KINDS)
        ]
        assert all("synthetic" in job["title"].lower() for job in jobs)
        for screen in (*KINDS, "bidder"):
            assert "demonstration on synthetic data" in client.get(f"/app/{screen}").text
        plan = client.get(f"/api/plans/{next(job['id'] for job in jobs if job['kind'] == 'plan')}").json()
        assert "placements.csv" in plan["files"]
        assert len({group["ad"]["final_url"] for group in plan["groups"]}) == 3
        assert len(client.get("/visitors?top=5").json()["visitors"]) == 5
        days = client.get("/bids/report").json()
        assert all(day["spend"] <= day["budget"] for day in days)
        assert days[-1]["spend"] > days[-1]["budget"] / 2
        assert days[-1]["clicks"] > 0
    assert [path.name for path in tmp_path.rglob("*")] == ["clickworth-data"]
    assert not list(terminal.temporary.glob("clickworth-demo-*"))


@pytest.mark.parametrize("name", ["", "orders.csv"])
def test_a_folder_or_file_in_use_is_refused(terminal, tmp_path, name):
    (tmp_path / "orders.csv").write_text("mine")
    assert (
        "Name a new folder"
        in terminal.python("-m", "clickworth", "demo", "-o", tmp_path / name, code=2).stderr
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_inputs_are_the_same_each_time_but_for_their_dates(tmp_path):
    first, second = write_inputs(tmp_path / "first"), write_inputs(tmp_path / "second")
    assert first.auctions.read_bytes() == second.auctions.read_bytes()
    assert pl.read_csv(first.events).drop("timestamp").equals(pl.read_csv(second.events).drop("timestamp"))

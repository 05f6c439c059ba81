"""Jobs' processes, and what is kept of them."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import wait_for

from clickworth.config import Config
from clickworth.errors import ClickworthError
from clickworth.web import limits
from clickworth.web.errors import Busy, Conflict, NotFound
from clickworth.web.forms import CustomersForm, PricesForm, VisitorsForm
from clickworth.web.pasted import first_text_column
from clickworth.web.recording import record
from clickworth.web.records import Completion
from clickworth.web.runner import Runner
from clickworth.web.store import JobStore
from clickworth.web.uploads import safe_name


@pytest.fixture
def store(tmp_path):
    (store := JobStore(tmp_path / "data")).prepare()
    return store


@pytest.fixture
def runners(store, tmp_path, monkeypatch):
    """As two workers have them. Each job's process starts a child, notes both ids, and never ends."""
    script = tmp_path / "worker.sh"
    script.write_text(
        '#!/bin/sh\nsleep 600 &\necho $$ $! > "$3/$4.ids"\nmv "$3/$4.ids" "$3/$4.started"\nwait\n'
    )
    script.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(script))
    both = [Runner(store, Config()) for _ in range(2)]
    yield both
    for runner in both:
        runner.stop()


def has_started(job):
    return (job.data / f"{job.id}.started").exists()


def processes_of(job):
    wait_for(lambda: has_started(job))
    return [psutil.Process(int(id)) for id in (job.data / f"{job.id}.started").read_text().split()]


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_for(lambda: all(map(has_ended, processes)))


def test_a_job_gives_way_and_is_cancelled_with_its_children(runners):
    job = runners[0].submit(PricesForm())
    processes = processes_of(job)
    assert wait_for(lambda: processes[0].nice() >= 10)
    job.end(Completion(state="cancelled"))
    assert have_ended(processes)
    assert job.status().state == "cancelled"


def test_beside_bids_a_job_leaves_one_core_and_is_not_starved(runners, store):
    runners.append(
        Runner(store, SimpleNamespace(allow_private_urls=False, store="sqlite", campaign=["desks"]))
    )
    process, cores = processes_of(runners[-1].submit(PricesForm()))[0], psutil.Process().cpu_affinity()
    wait_for(lambda: process.nice() >= 10)
    assert len(process.cpu_affinity()) == max(len(cores) - 1, 1)
    assert os.sched_getscheduler(process.pid) == os.SCHED_OTHER


def test_deleting_a_running_job_stops_it(runners, store):
    job = runners[0].submit(PricesForm())
    processes = processes_of(job)
    store.delete(job)
    assert have_ended(processes)
    assert wait_for(lambda: not job.folder.exists())


def test_a_job_that_is_killed_says_what_to_do(runners):
    job = runners[0].submit(PricesForm())
    processes = processes_of(job)
    processes[0].kill()
    assert "memory" in wait_for(job.completion).error
    assert have_ended(processes)


def test_long_jobs_take_slots_across_workers_and_do_not_hold_up_short_ones(runners):
    first = runners[0].submit(VisitorsForm())
    processes_of(first)
    second, third = runners[1].submit(VisitorsForm()), runners[0].submit(VisitorsForm())
    processes_of(runners[1].submit(PricesForm()))
    assert (has_started(second), second.status().state) == (False, "waiting")
    first.end(Completion(state="cancelled"))
    processes_of(second)
    assert not has_started(third)


def test_only_so_many_jobs_may_wait(runners):
    jobs = [runners[0].submit(VisitorsForm()) for _ in range(limits.MOST_UNFINISHED_JOBS)]
    with pytest.raises(Busy, match="cancel one"):
        runners[1].submit(PricesForm())
    runners[0].stop()
    assert {job.status().state for job in jobs} == {"interrupted"}
    assert runners[1].submit(PricesForm()).exists()


def test_a_killed_server_leaves_no_process_and_its_job_is_marked(serve, api_of, shop, inputs):
    server = serve("allow_private_urls = true")
    api = api_of(server.admin)
    plan = record(server.folder / "clickworth-data", "plan", pages=[inputs.landing_page]).id
    api.client.patch(f"/api/plans/{plan}", json={"budget": 33})
    slow = api.start("plans", urls=[f"{shop.url}/slow"])
    wait_for(lambda: shop.asked)
    processes = psutil.Process(server.process.pid).children(recursive=True)
    server.kill()
    assert have_ended(processes)
    server.start()
    assert api.ended(slow)["state"] == "interrupted"
    assert api.client.get(f"/api/plans/{plan}").json()["budget"] == 33


def test_jobs_run_and_stop_without_the_calls_that_windows_lacks(
    serve, api_of, shop, inputs, tmp_path, monkeypatch
):
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        "import os, sys\n"
        "del os.killpg, os.setpgid, os.setpriority, os.sched_setscheduler, os.fork\n"
        "def refuse(*_, **__): raise OSError('A required privilege is not held')\n"
        "os.symlink, sys.modules['uvloop'] = refuse, None\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    server = serve("allow_private_urls = true")
    api = api_of(server.admin)
    slow = api.start("plans", urls=[f"{shop.url}/slow"])
    wait_for(lambda: shop.asked)
    processes = psutil.Process(server.process.pid).children(recursive=True)
    api.client.post(f"/api/jobs/{slow}/cancel")
    assert processes
    assert have_ended(processes)
    plan = api.run("plans", pages=api.files(inputs.landing_page))
    assert api.client.patch(f"/api/plans/{plan}", json={"budget": 33}).json()["budget"] == 33


def test_the_servers_own_process_loads_no_model():
    code = "import sys, clickworth.server.web; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = {
        f"clickworth.{name}"
        for name in ("campaign.plan", "review.model", "keywords", "prices", "headlines", "audience")
    }
    assert not heavy & set(loaded.split())


def test_only_old_unused_uploads_are_swept(store, inputs):
    old, used, new = (store.uploads.copy(inputs.prices).id for _ in range(3))
    with store.new_job(PricesForm(prices=[used])):
        for id in (old, used):
            os.utime(store.uploads.folder / id, (0, 0))
    store.sweep()
    assert {path.name for path in store.uploads.folder.iterdir()} == {used, new}


def test_a_result_of_a_newer_release_is_refused_and_its_files_are_kept(store, inputs):
    with store.new_job(PricesForm(prices=[(upload := store.uploads.copy(inputs.prices).id)])) as job:
        job.end(Completion(state="done"))
    record = job.folder / "job.json"
    record.write_text(record.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(NotFound, match="newer clickworth"):
        job.status()
    os.utime(store.uploads.folder / upload, (0, 0))
    store.sweep()
    assert store.uploads.get(upload).name == inputs.prices.name


@given(st.text(), st.sampled_from([".csv", ".HTML", ".jsonl.gz"]))
def test_any_name_becomes_a_plain_file_name(stem, suffix):
    name = safe_name(stem + suffix)
    assert Path(name).name == name
    assert name.endswith(suffix)
    assert name[0] not in ".~#"
    assert name.isprintable()
    assert len(name.encode()) < 250


def test_a_name_that_windows_keeps_for_a_device_is_changed():
    assert [safe_name(name) for name in ("CON.csv", "contacts.csv")] == ["_CON.csv", "contacts.csv"]


def test_a_file_that_python_would_import_is_refused():
    with pytest.raises(ClickworthError, match="Save a page as"):
        safe_name("prices.csv.py")


@given(st.lists(st.text("abc ", min_size=1).map(str.strip).filter(bool)))
def test_a_pasted_list_keeps_its_text_beside_any_numbers(lines):
    assert first_text_column(lines) == lines
    assert first_text_column([f"{n}\t{line}\t1,200" for n, line in enumerate(lines)]) == lines


def test_what_the_configuration_names_is_not_deleted(store):
    with store.new_job(VisitorsForm()) as job:
        job.end(Completion(state="done"))
    with pytest.raises(Conflict, match="could not start"):
        JobStore(store.data, [job.folder / "model"]).delete(job)
    assert job.exists()


def test_contact_details_go_even_if_the_server_was_killed(store, inputs):
    with store.new_job(CustomersForm(customers=[store.uploads.copy(inputs.converters).id])) as job:
        assert list(store.data.rglob("*.csv")) == list(job.inputs.rglob("*.csv")) != []
    store.sweep()
    assert (job.status().state, list(store.data.rglob("*.csv"))) == ("interrupted", [])

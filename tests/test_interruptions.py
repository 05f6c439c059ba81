"""Every kind of write, killed at each of its steps and run out of room."""

import os
import resource
import shutil
import signal
from contextlib import ExitStack, contextmanager
from itertools import count
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

from clickworth import AudienceIndex
from clickworth.errors import ClickworthError
from clickworth.storage import Stored, load_model, save_model
from clickworth.storage.folders import write_folder
from clickworth.tables import Column, read_table, write_table

NOISE = np.random.default_rng(0).bytes(3000).hex()
NAMES = ("google.csv", "microsoft.csv", "plan.json")


def write_model(folder, n):
    save_model(folder, "toy", Stored(1, {"n": n}, {"weights": np.full(1000, n)}))


def read_model(folder):
    stored = load_model(folder, "toy", 1)
    return {stored.settings["n"], *stored.arrays["weights"].tolist()}


def write_plan(folder, n):
    write_folder(folder, {name: f"{n}{NOISE * place}".encode() for place, name in enumerate(NAMES)})


def read_plan(folder):
    present = [name for name in NAMES if (folder / name).exists() or name == "plan.json"]
    return {int((folder / name).read_text()[0]) for name in present}


def table(suffix):
    def write(folder, n):
        write_table(iter([pl.DataFrame({"n": [n], "noise": [NOISE]})] * 2), folder / f"t.{suffix}")

    def read(folder):
        first, second = read_table(folder / f"t.{suffix}", [Column("n")]).numbers("n")
        return {first, second}

    return write, read


def visits(users):
    return [{"user_id": f"u{user}", "url": f"a.com/{page}"} for user in users for page in range(300)]


def add_to_index(folder, n):
    AudienceIndex(folder).add([{"url": f"https://a.com/{n}", "text": "oak desk"}], visits([n]))


def remove_from_index(folder, n):
    if n == 1:
        AudienceIndex(folder).add([{"url": "https://a.com/1", "text": "oak desk"}], visits([1, 2]))
    else:
        AudienceIndex(folder).remove(users=["u2"])


def users_in(folder):
    return int(AudienceIndex(folder).describe().split()[-2])


WRITES = {
    "model": (write_model, read_model),
    "plan": (write_plan, read_plan),
    "csv": table("csv"),
    "parquet": table("parquet"),
    "index-add": (add_to_index, lambda folder: {users_in(folder)}),
    "index-remove": (remove_from_index, lambda folder: {3 - users_in(folder)}),
}


def remains_of_each_kill(write, folder):
    """A killed process cleans nothing up, so it leaves what a copy made before its next step holds."""
    copies, numbers = [], count()

    def copying_first(step):
        def call(*arguments, **options):
            copies.append(shutil.copytree(folder, folder.with_name(f"killed-{next(numbers)}")))
            return step(*arguments, **options)

        return call

    with ExitStack() as stack:
        for name in ("fsync", "replace", "unlink"):
            stack.enter_context(patch.object(os, name, copying_first(getattr(os, name))))
        write(folder)
    return copies


@pytest.mark.parametrize("kind", WRITES)
def test_a_kill_leaves_the_old_or_the_new_and_the_next_run_works(tmp_path, kind):
    write, read = WRITES[kind]
    write(tmp_path / "out", 1)
    copies = remains_of_each_kill(lambda folder: write(folder, 2), tmp_path / "out")
    states = [read(copy) for copy in copies]
    assert states[0] == {1}
    assert all(state in ({1}, {2}) for state in states)
    for copy in copies[:: 8 if "index" in kind else 1]:
        write(copy, 2)
        assert read(copy) == {2}
        if kind in ("plan", "csv", "parquet"):
            assert len(list(copy.iterdir())) == len(list((tmp_path / "out").iterdir()))


@pytest.mark.parametrize("kind", ["model", "plan", "index-add"])
def test_a_killed_first_write_does_not_block_the_next(tmp_path, kind):
    write, read = WRITES[kind]
    for copy in remains_of_each_kill(lambda folder: write(folder, 1), tmp_path / "out")[
        :: 8 if "index" in kind else 1
    ]:
        write(copy, 1)
        assert read(copy) == {1}


@contextmanager
def files_of_at_most(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("room", [0, 1500])
@pytest.mark.parametrize("kind", WRITES)
def test_a_full_disk_is_named_and_changes_nothing(tmp_path, kind, room):
    write, read = WRITES[kind]
    write(tmp_path, 1)
    before = sorted(tmp_path.iterdir())
    with pytest.raises(ClickworthError, match="Cannot write"), files_of_at_most(room):
        write(tmp_path, 2)
    assert (read(tmp_path), sorted(tmp_path.iterdir())) == ({1}, before)

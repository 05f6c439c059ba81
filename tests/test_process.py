import os
import subprocess
import sys
from pathlib import Path

import pytest

from clickworth.__main__ import run

PAGE = Path(__file__).parents[1] / "examples" / "standing-desks.html"


@pytest.mark.skipif(sys.platform != "linux", reason="Needs /dev/full.")
def test_a_full_disk_behind_a_redirect_is_one_line():
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "clickworth", "page", PAGE, "--format", "csv"]
        outcome = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (outcome.returncode, outcome.stderr) == (2, "Error: No space left on device.\n")


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_an_interrupt_or_a_lack_of_memory_ends_with_its_code(monkeypatch, error, code):
    def fail():
        raise error

    monkeypatch.setattr("clickworth.cli.main.main", fail)
    with pytest.raises(SystemExit) as stop:
        run()
    assert stop.value.code == code


def test_help_loads_no_heavy_library():
    script = (
        "import sys, clickworth.cli.main; print(*{'numpy', 'polars', 'httpx', 'fastapi'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


def test_onnxruntime_reports_nothing(tmp_path):
    """With its telemetry on, it leaves a device id and a queue of events in the cache folder."""
    own = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path))
    subprocess.run([sys.executable, "-m", "clickworth", "keywords", PAGE], env=own | folders, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))

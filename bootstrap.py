"""Set clickworth up in `.venv`, then plan the example campaign or run the tests. Needs only Python."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EVERYTHING = (".[assistant,classic,cluster,server,train,dev]", "torch==2.13.0")


def run(*arguments: str) -> None:
    if code := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(code)


def install(*requirements: str) -> None:
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv. The first time takes a minute or more.", file=sys.stderr)
    run("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", *requirements)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["example", "test"])
    task = parser.parse_args().task
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is how an older Python finds out
        sys.exit("clickworth needs Python 3.11 or newer.")
    if task == "example":
        install(".")
        run("clickworth", "plan", "examples/standing-desks.html", "--budget", "40", "-o", "out")
    else:
        install(*EVERYTHING)
        run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile")


if __name__ == "__main__":
    main()

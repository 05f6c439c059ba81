"""The reference pages say what the code says. If not, run: python docs/reference.py"""

import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", ["commands.md", "python.md"])
def test_a_reference_page_is_up_to_date(name):
    write = runpy.run_path(str(DOCS / "reference.py"))["PAGES"][name]
    assert (DOCS / name).read_text("utf-8") == write()

"""Steps that the web page's browser tests share."""

import re

import polars as pl
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="document.title=1">'
expect.set_options(timeout=120_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def saved(page):
    expect(page.locator("#saving")).to_contain_text("All changes saved")


def job_id(page):
    return re.search("[0-9a-f]{16}", page.url)[0]


def run(page, verb):
    """Press the form's button, and wait for the new job's result."""
    before = page.url
    press(page, verb)
    page.wait_for_url(lambda url: url != before)
    expect(page.locator("#result:visible, #trouble:visible")).to_be_visible(timeout=600_000)
    assert page.locator("#result").is_visible(), page.locator("#trouble").inner_text()


def file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content.encode()}


def add_files(page, label, files):
    """Unlike a person, Playwright could choose files before the form is ready."""
    expect(field := page.get_by_label(label, exact=True)).to_be_enabled()
    field.set_input_files(files)


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return pl.read_csv(download.value.path())


def fits_and_is_labelled(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    nameless = "nodes => nodes.filter(n => !n.labels.length && !n.ariaLabel).map(n => n.outerHTML)"
    assert page.locator("input, select, textarea").evaluate_all(nameless) == []

import pytest
from websites import Website

from clickworth.campaign.offers.site import read_site


class Site(Website):
    content_type = "text/html; charset=utf-8"

    @staticmethod
    def html(name, *links, text=None, head="", title=None, lang="en"):
        text = text or f"We make the {name} by hand. Every {name} is checked twice before it leaves us."
        anchors = "".join(link if link.startswith("<") else f"<a href='{link}'>More</a>" for link in links)
        return (
            f"<html lang={lang}><head><title>{title or f'{name} | Acme'}</title>{head}</head>"
            f"<body><nav>{anchors}</nav><main><h1>{name}</h1><p>{text}</p></main></body></html>"
        )

    def page(self, path, name, *links, headers=None, **parts):
        self.routes[path] = 200, headers or {}, self.html(name, *links, **parts)

    def home(self, *links, **parts):
        self.page("/", "Furniture workshop", *links, **parts)

    def file(self, path, body="", status=200, **headers):
        self.routes[path] = status, {"Content-Type": "text/plain"} | headers, body

    def sitemap(self, *paths, tag="urlset"):
        return f"<{tag}>{''.join(f'<url><loc>{self.url}{path}</loc></url>' for path in paths)}</{tag}>"

    def crawl(self, limit=50, start="/"):
        """The paths that were kept. `skipped` then holds the others' reasons."""
        self.found = read_site(self.url + start, limit)
        self.skipped = {item.url.removeprefix(self.url): item.reason for item in self.found.skipped}
        return [page.url.removeprefix(self.url) for page in self.found.pages]


@pytest.fixture
def site(monkeypatch):
    with Site.served(monkeypatch) as server:
        yield server


@pytest.fixture
def other_site(monkeypatch):
    with Site.served(monkeypatch) as server:
        yield server

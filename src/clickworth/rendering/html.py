"""Templates to HTML. Every value is escaped, so users' text stays text."""

from functools import cache
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("clickworth", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def framed(page: str, height: int = 720) -> str:
    """Wrap a whole report for a notebook, in a frame that keeps its styles to itself."""
    style = f"width: 100%; height: {height}px; border: 0"
    return f'<iframe sandbox srcdoc="{escape(page)}" style="{style}"></iframe>'


def render(template: str, **values: object) -> str:
    """Fill in a template, named by its path in the package."""
    return _environment().get_template(template).render(values)

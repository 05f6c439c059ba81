"""A page, with its parts kept apart."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Heading:
    """A heading of the main text. Level 1 is the highest."""

    level: int
    text: str


@dataclass(frozen=True)
class Product:
    """What the page's JSON-LD says of a product or a service."""

    name: str
    brand: str = ""
    category: str = ""
    price: float | None = None
    currency: str = ""
    has_dearer_variants: bool = False
    """True where `price` is only the lowest of several."""


@dataclass(frozen=True)
class Rating:
    """The average of the reviews of what a page offers."""

    value: float
    best: float = 5.0
    count: int = 0


@dataclass(frozen=True)
class Page:
    """A page's main text, and what else it says of its offer. `read_page` makes one.

    >>> Page("desks", "Oak desks, made to order.", title="Oak Desks").language
    'en'
    """

    id: str
    """The row's id, else the URL or path as given."""
    text: str
    """The main text with its headings, a block to a line, without menus, footers and cookie text."""
    language: str = "en"
    """An ISO 639-1 code."""
    url: str = ""
    """Where the page lives: the address that answered, else the row's URL, else its canonical link."""
    title: str = ""
    description: str = ""
    site_name: str = ""
    """What the site calls itself, in `og:site_name` or JSON-LD."""
    region: str = ""
    """The ISO 3166 country that the page declares, as in `lang="en-GB"` or a JSON-LD address."""
    places: tuple[str, ...] = ()
    """Towns and areas that JSON-LD says the business is in or serves."""
    headings: tuple[Heading, ...] = ()
    products: tuple[Product, ...] = ()
    is_html: bool = True
    """False for prose: `.txt`, `.md` and `text` rows."""
    banners: tuple[str, ...] = ()
    """Lines outside the main text that may state an offer, such as an announcement bar's."""
    buttons: tuple[str, ...] = ()
    """The texts of its buttons, such as "Get a free quote"."""
    rating: Rating | None = None
    """From JSON-LD, where the page rates just one thing."""
    html: str = field(default="", repr=False, compare=False)
    """The source, from which a plan reads links and contact details."""

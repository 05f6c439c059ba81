"""The one folder in which an assistant may read and write."""

from dataclasses import dataclass
from pathlib import Path

from clickworth.errors import ClickworthError
from clickworth.pages.addresses import typed_address
from clickworth.pages.sources import Address


@dataclass(frozen=True)
class Folder:
    """Turns the names that an assistant gives into paths, and refuses those that lead out of `root`."""

    root: Path

    def path(self, name: str) -> Path:
        """Place a name inside the folder, whether or not something is there yet."""
        root = self.root.resolve()
        path = (root / name).resolve() if name.isprintable() else root
        if root not in path.parents:
            raise ClickworthError(f"{name!r} is not inside {root}, the only folder that these tools may use.")
        return path

    def file(self, name: str) -> Path:
        """Find a file or a folder that the user has put there."""
        if not (path := self.path(name)).exists():
            names = sorted(each.name for each in self.root.iterdir() if not each.name.startswith("."))
            raise ClickworthError(
                f"{self.root} has no {name!r}. It holds: {', '.join(names[:30]) or 'nothing'}."
            )
        return path

    def page(self, name: str) -> Address | Path:
        """Take a name for a web address, or else for a saved page."""
        url = typed_address(name)
        is_saved = not url or ("://" not in name and self.path(name).exists())
        return self.file(name) if is_saved else Address(name, url)

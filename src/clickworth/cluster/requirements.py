"""What a worker must have to take part in a job."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clickworth.cluster.results import Stopped
from clickworth.cluster.scratch import VARIABLE, release

_FILES_CHECKED = 1000
_met: set["Requirements"] = set()


@dataclass(frozen=True)
class Requirements:
    """The code, input files and scratch folder that a worker must share with the client."""

    release: str
    files: tuple[tuple[Path, int], ...]
    """One file of each folder, with its size."""
    folder: Path

    @classmethod
    def of(cls, files: Sequence[Path], folder: Path) -> "Requirements":
        """Describe this machine's code and files."""
        some = list({file.parent: file for file in files}.values())[:_FILES_CHECKED]
        return cls(release(), tuple((file.absolute(), file.stat().st_size) for file in some), folder)

    def problem(self) -> str:
        """Say what this worker lacks, or give "" if all is well."""
        if release() != self.release:
            return f"has {release()}, and this machine {self.release}. Install the same, and restart it"
        for file, size in self.files:
            if not os.access(file, os.R_OK) or file.stat().st_size != size:
                return f"does not see {file} as it is here. Every machine must have it under this path"
        if not os.access(self.folder, os.R_OK | os.W_OK):
            return (
                f"cannot write in {self.folder.parent}. It must run as your user, and share that folder: "
                f"work in a shared one, or set {VARIABLE} to one"
            )
        return ""

    def enforce(self) -> None:
        """Stop the job if this worker, which may have joined late, lacks something."""
        if self not in _met:
            if problem := self.problem():
                raise Stopped(f"A worker that joined the cluster {problem}.")
            _met.clear()
            _met.add(self)

"""Many tantivy indexes, searched as one.

BM25 sets a page's length against the average in its index. Searched apart, shards would each have their own
average, and a page's score would depend on its neighbours. tantivy's Python API can neither search several
indexes together nor move a segment between them, so their lists of segments are joined here.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import tantivy

from clickworth.storage import link_or_copy

_LIST = "meta.json"


def open_as_one(folders: Sequence[Path], schema: tantivy.Schema) -> tuple[tantivy.Searcher, list[Path]]:
    """Open several indexes as one searcher, and give the folder of each of its segments."""
    if not folders:
        return _searcher(tantivy.Index(schema)), []
    lists = [json.loads((folder / _LIST).read_bytes()) for folder in folders]
    segments = [(folder, one) for folder, own in zip(folders, lists, strict=True) for one in own["segments"]]
    owners = [folder for folder, _ in segments]
    if len(folders) == 1:
        return _searcher(tantivy.Index.open(str(folders[0]))), owners
    with TemporaryDirectory(prefix="clickworth-", ignore_cleanup_errors=True) as joint:
        for folder, segment in segments:
            for file in folder.glob(f"{segment['segment_id'].replace('-', '')}.*"):
                link_or_copy(file.absolute(), Path(joint, file.name))
        Path(joint, _LIST).write_text(json.dumps(lists[0] | {"segments": [one for _, one in segments]}))
        return _searcher(tantivy.Index.open(joint)), owners


def _searcher(index: tantivy.Index) -> tantivy.Searcher:
    index.config_reader("manual")
    return index.searcher()

import gzip
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.text import wordvectors
from clickworth.text.wordvectors import VectorTable, load_vectors

GLOVE = "tractor 1 0.5\nGeico -2 4\ngröße 0.25 8\n".encode()
ROWS = [("tractor", 1, 0.5), ("Geico", -2, 4), ("größe", 0.25, 8)]


def binary(end):
    return b"3 2\n" + b"".join(word.encode() + b" " + struct.pack("<2f", *row) + end for word, *row in ROWS)


FILES = {
    "glove.txt": GLOVE,
    "windows.txt": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b" \r\n") + b"\r\n",
    "word2vec.vec": b"3 2\n" + GLOVE,
    "word2vec.bin": binary(b"\n"),
    "unbroken.bin": binary(b""),
    "word2vec.bin.gz": gzip.compress(binary(b"\n")),
    "glove.txt.gz": gzip.compress(GLOVE),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_vectors(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    vectors = load_vectors(tmp_path / name)
    assert vectors.lookup(["größe", "geico", "absent", "Tractor"]).tolist() == [
        [0.25, 8],
        [-2, 4],
        [0, 0],
        [1, 0.5],
    ]
    assert [vectors.knows(word) for word in ("geico", "absent")] == [True, False]


def test_rows_may_straddle_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(wordvectors, "_CHUNK", 5)
    (tmp_path / "a.bin").write_bytes(binary(b"\n"))
    assert load_vectors(tmp_path / "a.bin").matrix.tolist() == [row for _, *row in ROWS]


def test_a_glove_word_may_hold_spaces(tmp_path):
    (tmp_path / "a.txt").write_bytes(GLOVE + b". . . 3 4\n")
    assert load_vectors(tmp_path / "a.txt").lookup([". . ."]).tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bin", binary(b"\n")[:-6], "holds 2 words and announces 3"),
        ("a.txt", GLOVE + b"desk 1\n", "line 4 is not a word and 2 numbers"),
        ("a.txt", GLOVE + b"desk 1 nan\n", "missing or above"),
        ("a.txt", GLOVE + b"desk 1 -1e9\n", "missing or above"),
        ("a.txt", b"These are my notes\n", "line 1 is not a word and 3 numbers"),
        ("a.txt", b"", "1 to 10,000 numbers"),
        ("a.bin", b"99999999999 300\n", "more than the limit"),
        ("a.gz", gzip.compress(GLOVE)[:-9], "not a whole word2vec or GloVe file"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ClickworthError, match=f"{name}.*{message}"):
        load_vectors(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ClickworthError, match=r"Cannot read .*nothing\.bin"):
        load_vectors(tmp_path / "nothing.bin")


@given(
    rows=st.lists(st.tuples(*[st.floats(-100, 100, width=16)] * 3), min_size=1, max_size=5),
    name=st.sampled_from(["a.bin", "a.txt", "a.vec.gz"]),
)
def test_saved_vectors_load_unchanged(tmp_path_factory, rows, name):
    path = tmp_path_factory.mktemp("vectors") / name
    table = VectorTable({f"w{number}": number for number in range(len(rows))}, np.array(rows, np.float16))
    table.save(path)
    loaded = load_vectors(path)
    assert (loaded.rows, loaded.matrix.tolist()) == (table.rows, table.matrix.tolist())


def test_the_built_in_table_has_a_vector_for_any_word():
    car, auto, cheese, made_up = load_vectors().lookup(["car", "auto", "cheese", "zorblatt"])
    assert car @ auto > car @ cheese
    assert made_up.any()

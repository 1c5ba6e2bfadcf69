"""A suggestion changes its lines, and no other byte of the file."""

from codecs import BOM_UTF8 as BOM

import pytest

from address_review_comments.git.lines import split_lines
from address_review_comments.git.places import Place
from address_review_comments.git.suggestions import with_suggestions
from tests.support.basics import write


@pytest.mark.parametrize(
    ("content", "edits", "wanted"),
    [
        (b"a\nb\nc\n", {1: ["1", "2"], 3: []}, b"1\n2\nb\n"),
        (b"a\r\nb", {1: ["1"], 2: ["2", "3"]}, b"1\r\n2\r\n3"),
        (BOM + b"a\nb\n", {1: ["é"]}, BOM + "é\nb\n".encode()),
        (BOM + b"a\nb\n", {1: ["\ufeff1"]}, BOM + b"1\nb\n"),
        (BOM + b"a\nb\n", {1: []}, BOM + b"b\n"),
        (BOM + b"a\nb\n", {2: ["2"]}, BOM + b"a\n2\n"),
        (b"caf\xe9\nb\n", {2: ["2"]}, b"caf\xe9\n2\n"),
        (b"caf\xe9\nb\n", {2: ["é"]}, None),
        ("a\nb\n".encode("utf-16"), {1: ["1"]}, None),
    ],
)
def test_line_ends_byte_order_mark_encoding_and_mode_are_kept(clone, content, edits, wanted):
    path, lines = "[a].txt", tuple(split_lines(content))
    write(clone.root, {path: content})
    tree = clone.tree(f"chmod +x '{path}'")
    places = [(Place(path, at, at, True, lines), new) for at, new in edits.items()]
    result = with_suggestions(clone.runner, tree, places)
    write(clone.root, {path: wanted or b""})
    assert result == (wanted and clone.tree(f"chmod +x '{path}'"))


def test_a_link_takes_no_suggestion(clone):
    edit = Place("link", 1, 1, True, (b"app.py",)), ["long.txt"]
    assert with_suggestions(clone.runner, clone.tree("ln -s app.py link"), [edit]) is None

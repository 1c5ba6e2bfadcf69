"""Source in UTF-16, such as a PowerShell script, which git cuts into lines at the wrong bytes."""

import codecs
from dataclasses import replace

from address_review_comments.git.diff import FileDiff, diff_trees
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import MODES_WITHOUT_BLOB, tree_of_texts

_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def lines_of(content: bytes) -> list[bytes]:
    """A file's lines, in UTF-8 if it is marked as UTF-16."""
    if content.startswith(_MARKS):
        # Not strictly, or one stray byte would hide the code.
        content = content.decode("utf-16", "replace").encode()
    return content.removesuffix(b"\n").split(b"\n") if content else []


def as_text(git: Git, file: FileDiff, context: int) -> FileDiff:
    """The file with a patch of its text, if either side is UTF-16."""
    if b"\0" not in file.patch:
        return file
    old, new = (
        b"" if mode in MODES_WITHOUT_BLOB else git.run("cat-file", "blob", blob).stdout
        for mode, blob in ((file.old_mode, file.old_blob), (file.new_mode, file.new_blob))
    )
    if not (old.startswith(_MARKS) or new.startswith(_MARKS)):
        return file
    texts = (b"\n".join(lines_of(side)).decode(errors="replace") for side in (old, new))
    before, after = (tree_of_texts(git, {"text": text}) for text in texts)
    decoded = diff_trees(git, before, after, context=context)
    return replace(file, patch=b"".join(each.patch for each in decoded))

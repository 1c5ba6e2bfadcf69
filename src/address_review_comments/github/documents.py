"""GraphQL documents, read from the .graphql files beside the code that sends them."""

from functools import cache
from pathlib import Path

from graphql import DocumentNode, concat_ast, parse, separate_operations

QUERIES = Path(__file__).with_name("queries")
_FRAGMENTS = "fragments.graphql"


def load_document(path: Path, operation: str | None = None) -> DocumentNode:
    """One operation with the fragments that it uses. Name it if the file has several."""
    operations = load_operations(path)
    if operation is not None:
        return operations[operation]
    (only,) = operations.values()
    return only


@cache
def load_operations(path: Path) -> dict[str, DocumentNode]:
    """Fragments come from the file, a fragments.graphql beside it, or the one in QUERIES."""
    files = dict.fromkeys([QUERIES / _FRAGMENTS, path.with_name(_FRAGMENTS), path])
    return separate_operations(
        concat_ast([_parse(file) for file in files if file == path or file.exists()])
    )


@cache
def _parse(path: Path) -> DocumentNode:
    return parse(path.read_text("utf-8"), no_location=True)

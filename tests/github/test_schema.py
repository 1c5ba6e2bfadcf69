"""Our documents, and the mock's schema, against the schema that GitHub publishes."""

import os
from pathlib import Path

import pytest
from graphql import NoDeprecatedCustomRule, build_schema, specified_rules, validate

import address_review_comments
from address_review_comments.github.documents import load_operations
from address_review_comments_mock.github.execution import load_schema
from tests.support.basics import require

PACKAGE = Path(address_review_comments.__file__).parent


@pytest.fixture(scope="module")
def published():
    path = os.environ.get("GITHUB_SCHEMA_PATH", "")
    require(Path(path).is_file(), "GITHUB_SCHEMA_PATH does not name GitHub's schema.graphql")
    return build_schema(Path(path).read_text("utf-8"), assume_valid=True, no_location=True)


def faults_against(schema):
    operations = [
        (f"{file.relative_to(PACKAGE)}: {name}", document)
        for file in PACKAGE.rglob("*.graphql")
        for name, document in load_operations(file).items()
    ]
    assert operations
    return [
        f"{where}: {error.message}"
        for where, document in operations
        for error in validate(schema, document, [*specified_rules, NoDeprecatedCustomRule])
    ]


def differences(ours, theirs):
    """What `ours`, a type, field or argument, has that `theirs` lacks or has otherwise."""
    if theirs is None:
        yield "is not in GitHub's schema"
        return
    if type(ours) is not type(theirs):
        yield "is of another kind"
    if str(getattr(ours, "type", "")) != str(getattr(theirs, "type", "")):
        yield f"is {ours.type}, not {theirs.type}"
    for listing in ("interfaces", "types"):
        known = {one.name for one in getattr(theirs, listing, ())}
        yield from (f"lists {one}" for one in getattr(ours, listing, ()) if one.name not in known)
    for members in ("fields", "args", "values"):
        for name, member in getattr(ours, members, {}).items():
            other = getattr(theirs, members, {}).get(name)
            yield from (f"{name} {fault}" for fault in differences(member, other))


def test_every_document_is_valid_for_the_mock():
    assert faults_against(load_schema()) == []


def test_every_document_is_valid_for_github(published):
    assert faults_against(published) == []


def test_the_mocks_schema_is_a_subset_of_githubs(published):
    faults = [
        f"{name} {fault}"
        for name, kind in load_schema().type_map.items()
        for fault in differences(kind, published.type_map.get(name))
    ]
    assert faults == []


def test_the_comparison_notices_an_invented_field_argument_or_type(published):
    wrong = build_schema("type Label { name: String, colour: String!, id(short: Boolean): ID! }")
    assert list(differences(wrong.type_map["Label"], published.type_map["Label"])) == [
        "name is String, not String!",
        "colour is not in GitHub's schema",
        "id short is not in GitHub's schema",
    ]

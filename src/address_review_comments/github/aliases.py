"""Several calls of one GraphQL operation, sent as one request with an alias for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    NameNode,
    OperationDefinitionNode,
    SelectionSetNode,
    VariableDefinitionNode,
    VariableNode,
    Visitor,
    visit,
)

# Fragments use it, so one value serves every call.
_SHARED = "pageSize"


def aliased(name: str, place: int) -> str:
    return f"q{place}_{name}"


def repeat_variables(calls: Sequence[Mapping[str, object]]) -> dict[str, object]:
    return {
        aliased(name, place): value
        for place, variables in enumerate(calls)
        for name, value in variables.items()
    }


class _RenameVariables(Visitor):
    def __init__(self, place: int) -> None:
        super().__init__()
        self._place = place

    def leave_variable(self, node: VariableNode, *_: Any) -> VariableNode:
        name = node.name.value
        return VariableNode(
            name=NameNode(value=name if name == _SHARED else aliased(name, self._place))
        )


def repeat_operation(document: DocumentNode, times: int) -> DocumentNode:
    """The operation's fields and variables `times` over, each copy under names of its own."""
    (operation,) = (one for one in document.definitions if isinstance(one, OperationDefinitionNode))
    fields = []
    variables: dict[str, VariableDefinitionNode] = {}
    for place in range(times):
        copy: OperationDefinitionNode = visit(operation, _RenameVariables(place))
        variables |= {one.variable.name.value: one for one in copy.variable_definitions or ()}
        for field in copy.selection_set.selections:
            assert isinstance(field, FieldNode)
            alias = aliased((field.alias or field.name).value, place)
            fields.append(replace(field, alias=NameNode(value=alias)))
    batch = replace(
        operation,
        variable_definitions=tuple(variables.values()),
        selection_set=SelectionSetNode(selections=tuple(fields)),
    )
    return DocumentNode(
        definitions=tuple(batch if one is operation else one for one in document.definitions)
    )

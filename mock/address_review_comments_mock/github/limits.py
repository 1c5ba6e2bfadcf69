"""GitHub's limits on a query's size, which it checks before running anything."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    value_from_ast_untyped,
)

from address_review_comments_mock.github.exchange import Refusal

PAGE_LIMIT = 100
NODE_LIMIT = 500_000


@dataclass
class Survey:
    fragments: dict[str, SelectionSetNode]
    variables: dict[str, Any]
    fields: set[str] = field(default_factory=set)
    refusals: list[Refusal] = field(default_factory=list)
    largest_page: int = 0
    nodes: int = 0
    fetches: int = 0

    @property
    def cost(self) -> int:
        return max(1, round(self.fetches / 100))

    def walk(self, selections: SelectionSetNode | None, parents: int) -> None:
        for one in self._fields_in(selections):
            self.fields.add(one.name.value)
            size = self._page_size(one)
            if size is not None:
                self.largest_page = max(self.largest_page, size)
                self.fetches += parents
                self.nodes += parents * size
            self.walk(one.selection_set, parents * (size or 1))

    def _fields_in(self, selections: SelectionSetNode | None) -> Iterator[FieldNode]:
        for one in selections.selections if selections else ():
            if isinstance(one, FieldNode):
                yield one
            elif isinstance(one, InlineFragmentNode):
                yield from self._fields_in(one.selection_set)
            elif isinstance(one, FragmentSpreadNode):
                yield from self._fields_in(self.fragments[one.name.value])

    def _page_size(self, node: FieldNode) -> int | None:
        given = {
            argument.name.value: value_from_ast_untyped(argument.value, self.variables)
            for argument in node.arguments or ()
        }
        sizes = {end: given[end] for end in ("first", "last") if isinstance(given.get(end), int)}
        what = f"the `{node.name.value}` connection"
        lists = any(
            one.name.value in ("nodes", "edges") for one in self._fields_in(node.selection_set)
        )
        if lists and not sizes:
            message = f"You must provide a `first` or `last` value to properly paginate {what}."
            self.refusals.append(Refusal("MISSING_PAGINATION_BOUNDARIES", message))
        if len(sizes) == 2:
            message = f"Passing both `first` and `last` to paginate {what} is not supported."
            self.refusals.append(Refusal("INVALID_PAGINATION", message))
        for end, size in sizes.items():
            if not 1 <= size <= PAGE_LIMIT:
                message = (
                    f"Requesting {size} records on {what} exceeds the `{end}` limit of 100 records."
                )
                self.refusals.append(Refusal("EXCESSIVE_PAGINATION", message))
        return max(sizes.values(), default=None)


def survey(
    document: DocumentNode, operation: OperationDefinitionNode, variables: dict[str, Any]
) -> Survey:
    fragments = {
        one.name.value: one.selection_set
        for one in document.definitions
        if isinstance(one, FragmentDefinitionNode)
    }
    defaults = {
        one.variable.name.value: value_from_ast_untyped(one.default_value)
        for one in operation.variable_definitions or ()
        if one.default_value
    }
    found = Survey(fragments, defaults | variables)
    found.walk(operation.selection_set, 1)
    if found.nodes > NODE_LIMIT:
        message = (
            f"This query requests up to {found.nodes:,} possible nodes "
            f"which exceeds the maximum limit of {NODE_LIMIT:,}."
        )
        found.refusals.append(Refusal("MAX_NODE_LIMIT_EXCEEDED", message))
    return found

"""Runs a GraphQL request with graphql-core, and words its errors as GitHub does."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    GraphQLError,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    OperationDefinitionNode,
    OperationType,
    build_schema,
    execute_sync,
    get_operation_ast,
    parse,
    validate,
)

from address_review_comments_mock.github.exchange import Refusal, Request, Response, json_response
from address_review_comments_mock.github.limits import survey
from address_review_comments_mock.github.queries import HOURLY_POINTS, next_reset
from address_review_comments_mock.github.resolving import RESOLVERS, snake_case

_UNDEFINED_FIELD = re.compile(r"Cannot query field '(\w+)' on type '(\w+)'")


@cache
def load_schema(has_stacks: bool = True) -> GraphQLSchema:
    files = sorted(Path(__file__).with_name("schema").glob("*.graphql"))
    schema = build_schema(
        "\n".join(file.read_text("utf-8") for file in files if has_stacks or file.stem != "stacks")
    )
    for kind in schema.type_map.values():
        if isinstance(kind, GraphQLObjectType) and not kind.name.startswith("__"):
            for name, field in kind.fields.items():
                keys = [f"{owner.name}.{name}" for owner in (kind, *kind.interfaces)]
                resolver = next((RESOLVERS[key] for key in keys if key in RESOLVERS), None)
                field.resolve = partial(_resolve, resolver, snake_case(name))
    return schema


def prepare(request: Request) -> Callable[[], Response]:
    """Note on `request` what it asks for, and return the call that answers it."""
    try:
        payload = json.loads(request.body)
        request.query, request.variables = str(payload["query"]), payload.get("variables") or {}
    except (ValueError, KeyError, TypeError):
        return partial(json_response, {"message": "Problems parsing JSON"}, 400)
    try:
        document, errors = _checked(request.query, request.site.has_stacks)
    except GraphQLError as error:
        return partial(json_response, {"errors": [_worded(error)]})
    operation = get_operation_ast(document, payload.get("operationName"))
    if operation is None:
        return partial(json_response, {"errors": [{"message": "An operation name is required"}]})
    request.operation = operation.name.value if operation.name else None
    request.is_mutation = operation.operation is OperationType.MUTATION
    if errors:
        return partial(json_response, {"errors": [_worded(error) for error in errors]})
    size = survey(document, operation, request.variables)
    request.fields, request.largest_page, request.cost = size.fields, size.largest_page, size.cost
    if size.refusals:
        refusals = [{"type": one.kind, "message": str(one)} for one in size.refusals]
        return partial(json_response, {"errors": refusals})
    scopes = request.site.scopes
    if request.is_mutation and scopes is not None and {"repo", "public_repo"}.isdisjoint(scopes):
        return partial(json_response, {"errors": [_lacks_scope(operation, scopes)]})
    return partial(_execute, request, document)


def _lacks_scope(operation: OperationDefinitionNode, scopes: list[str]) -> dict[str, str]:
    field = next(one for one in operation.selection_set.selections if isinstance(one, FieldNode))
    message = (
        "Your token has not been granted the required scopes to execute this query. "
        f"The '{field.name.value}' field requires one of the following scopes: ['public_repo'], "
        f"but your token has only been granted the: {scopes or ['']} scopes. "
        "Please modify your token's scopes at: https://github.com/settings/tokens."
    )
    return {"type": "INSUFFICIENT_SCOPES", "message": message}


@lru_cache(maxsize=256)
def _checked(query: str, has_stacks: bool) -> tuple[DocumentNode, list[GraphQLError]]:
    document = parse(query)
    return document, validate(load_schema(has_stacks), document)


def _execute(request: Request, document: DocumentNode) -> Response:
    site = request.site
    site.points_used += request.cost
    result = execute_sync(
        load_schema(site.has_stacks),
        document,
        context_value=request,
        variable_values=request.variables,
        operation_name=request.operation,
        type_resolver=_type_name,
    )
    answer: dict[str, Any] = {"data": result.data}
    if result.errors:
        answer["errors"] = [_worded(error) for error in result.errors]
    headers = {
        "x-ratelimit-limit": str(HOURLY_POINTS),
        "x-ratelimit-remaining": str(max(0, HOURLY_POINTS - site.points_used)),
        "x-ratelimit-used": str(site.points_used),
        "x-ratelimit-reset": str(next_reset()),
        "x-ratelimit-resource": "graphql",
    }
    return json_response(answer, headers=headers)


def _resolve(
    resolver: Callable[..., Any] | None,
    attribute: str,
    parent: Any,
    info: GraphQLResolveInfo[Request],
    /,
    **arguments: Any,
) -> Any:
    request: Request = info.context
    if info.field_name in request.refused:
        raise request.refused[info.field_name]
    if request.site.is_read_only and info.parent_type.name == "Mutation":
        message = "Resource not accessible by personal access token"
        raise Refusal("FORBIDDEN", message, saml_failure=False, ip_allow_list_failure=False)
    if resolver is not None:
        return resolver(parent, request, **{snake_case(k): v for k, v in arguments.items()})
    return parent.get(attribute) if isinstance(parent, dict) else getattr(parent, attribute)


def _type_name(value: Any, *_: object) -> str:
    return str(value["__typename"]) if isinstance(value, dict) else type(value).__name__


def _worded(error: GraphQLError) -> dict[str, Any]:
    worded: dict[str, Any] = dict(error.formatted)
    if isinstance(error.original_error, Refusal):
        worded["type"] = error.original_error.kind
    elif found := _UNDEFINED_FIELD.match(error.message):
        worded["message"] = f"Field '{found[1]}' doesn't exist on type '{found[2]}'"
        worded["extensions"] = {
            "code": "undefinedField",
            "fieldName": found[1],
            "typeName": found[2],
        }
    return worded

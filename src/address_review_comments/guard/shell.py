"""The simple commands in a shell script, as far as they can be known without running it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_bash.language()))
_BACKTICKS = re.compile(r"\\.|`((?>(?:[^`\\]|\\.)*))`", re.DOTALL)
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_DEEPEST = 8
_LONGEST_VARIABLE = 10_000


class Unreadable(Exception):
    """The script has a syntax error, or nests too deeply to follow."""


class Command(NamedTuple):
    words: list[str]
    # What a here-document, a here-string or the previous command's words may feed it.
    stdin: str = ""


def simple_commands(script: str, variables: dict[str, str], depth: int) -> Iterator[Command]:
    """The script's commands in the order written. Its assignments are added to `variables`."""
    # The grammar takes a line that starts with a backslash for more of the previous command.
    root = _PARSER.parse(re.sub(r"\n(?=\\\w)", "\n ", script).encode(errors="replace")).root_node
    if root.has_error or depth > _DEEPEST:
        raise Unreadable
    # Each node comes with the redirections that apply to it, and the node piped into it.
    pending: list[tuple[Node, list[Node], Node | None]] = [(root, [], None)]
    while pending:
        node, redirects, source = pending.pop()
        if (hidden := _hidden_scripts(node)) is not None:
            for inner in hidden:
                yield from simple_commands(inner, variables, depth + 1)
            continue
        if node.type == "variable_assignment":
            _assign(node, variables)
        elif node.type == "command":
            yield _command(node, redirects, source, variables)
        pending += reversed(list(_children(node, redirects, source)))


def _children(
    node: Node, redirects: list[Node], source: Node | None
) -> Iterator[tuple[Node, list[Node], Node | None]]:
    children = node.named_children
    for number, child in enumerate(children):
        if node.type == "redirected_statement" and number == 0:
            yield child, [*redirects, *children[1:]], source
        elif node.type in ("list", "pipeline", "negated_command"):
            # The grammar hangs the last command's redirections on the whole list.
            last = number == len(children) - 1
            piped = children[number - 1] if node.type == "pipeline" and number else source
            yield child, redirects if last else [], piped
        elif node.type == "heredoc_redirect":
            if child.type != "heredoc_body" or not re.search(r"['\"\\]", _delimiter(node)):
                yield child, [], children[-2] if child.type == "pipeline" else None
        else:
            yield child, [], None


def _hidden_scripts(node: Node) -> list[str] | None:
    """The grammar misses or misreads substitutions in these places, so they are parsed anew."""
    if node.type == "heredoc_body":
        body = _text(node).replace('"', "'")
        return [f': "{body}\n"'] if "`" in body or "$(" in body else []
    if node.type in ("word", "regex") or (
        node.type == "command_substitution" and node.children[0].type == "`"
    ):
        found = _BACKTICKS.findall(_text(node))
        return [re.sub(r"\\([`$\\])", r"\1", script) for script in found if script]
    return None


def _command(
    node: Node, redirects: list[Node], source: Node | None, variables: dict[str, str]
) -> Command:
    parts = [child for child in node.named_children if child.type != "variable_assignment"]
    words: list[str] = []
    fed = [_literals(source, variables)] if source else []
    for part in (*parts, *redirects):
        if part.type not in _REDIRECTS:
            value = _value(part, variables)
            words += value.split() if re.fullmatch(r"\$\{?\w+\}?", _text(part)) else [value]
            continue
        # Words after a redirection still belong to the command.
        strays = part.children_by_field_name("destination")[1:]
        words += [_value(x, variables) for x in strays + part.children_by_field_name("argument")]
        if part.type == "herestring_redirect":
            fed.append(_value(part.named_children[-1], variables))
        fed += [_text(child) for child in part.named_children if child.type == "heredoc_body"]
    return Command(words, "\n".join(fed))


def _literals(source: Node, variables: dict[str, str]) -> str:
    if source.type == "heredoc_body":
        return _text(source)
    words = [_value(word, variables) for word in source.children_by_field_name("argument")]
    printed = re.match(r"(echo|printf)\s", _text(source))
    return " ".join(x for x in words if not x.startswith(("-", "%"))) if printed else ""


def _assign(node: Node, variables: dict[str, str]) -> None:
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if name and value:
        variables[_text(name)] = _value(value, variables)[:_LONGEST_VARIABLE]


def _value(node: Node, variables: dict[str, str]) -> str:
    """A word without its quotes. What only running could tell stays as written."""
    text = _text(node)
    match node.type:
        case "command_name" | "concatenation":
            return "".join(_value(child, variables) for child in node.children)
        case "word":
            return re.sub(r"\\(.)", r"\1", text)
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1].replace("\\n", "\n").replace("\\'", "'")
        case "string" | "simple_expansion" | "expansion":
            return re.sub(
                r'\\([$`"\\])|\$(\w+)|\$\{(\w+)\}',
                lambda found: found[1] or variables.get(found[2] or found[3], found[0]),
                text[1:-1] if node.type == "string" else text,
            )
    return text


def _delimiter(heredoc: Node) -> str:
    return next(_text(child) for child in heredoc.children if child.type == "heredoc_start")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")

"""`--web`. The server needs the extra `web`, so it is imported only when it is there."""

from collections.abc import Callable

from address_review_comments.errors import Problem
from address_review_comments.launcher.browser import can_serve
from address_review_comments.program import own_command


def require_web() -> None:
    if not can_serve():
        raise Problem(
            "--web needs textual-serve, which is not installed.",
            "Install address-review-comments again with the extra [web].",
        )


def serve_page(
    arguments: list[str], tell: Callable[[str], None], is_over: Callable[[], bool]
) -> int | None:
    """Serve our command with these arguments until it ends, and return its exit status.

    The result is None if the command did not end by itself and left nothing half done: the server
    was stopped, another one serves it already, or `is_over` came true while no page was open.
    """
    require_web()
    from address_review_comments.tui.web_server import serve

    return serve(own_command(*arguments), tell, is_over)

"""The MCP server on stdio."""

import os
from importlib.metadata import version

from address_review_comments.program import NAME, WORKER_VARIABLE
from address_review_comments.tools import workflow
from address_review_comments.tools.support import Server


def serve(host: str | None) -> None:
    server = Server(NAME, version=version(NAME), log_level="ERROR")
    server.host_name = host
    workflow.register_checkpoint(server)
    if WORKER_VARIABLE not in os.environ:
        # Imported here, so that a standalone agent's server loads its one tool alone.
        from address_review_comments.tools import local, reports

        workflow.register_start(server, host)
        reports.register(server)
        local.register(server)
    server.run("stdio")

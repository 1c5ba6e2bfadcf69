"""The MCP server on stdio."""

from importlib.metadata import version

from mcp.server.mcpserver import MCPServer

from address_review_comments.program import NAME


def serve(host: str | None) -> None:
    server = MCPServer(NAME, version=version(NAME), log_level="ERROR")
    _register_all(server, host)
    server.run("stdio")


def _register_all(server: MCPServer, host: str | None) -> None:
    # Imported here, so that a standalone agent's server loads its one tool alone.
    from address_review_comments.tools import doctor, reports, review

    doctor.register(server)
    reports.register(server)
    review.register(server)

import click


@click.command()
@click.option("--host", metavar="NAME", help="The agent's name in the footer of replies.")
def mcp(host: str | None) -> None:
    """Serve the MCP tools on stdio."""
    from address_review_comments.tools.server import serve

    serve(host)

import sys
from pathlib import Path

from address_review_comments_mock.agent.script import Script
from address_review_comments_mock.agent.server import serve

if len(sys.argv) < 2:
    sys.exit("usage: python -m address_review_comments_mock.agent SCRIPT.json")
serve(Script(Path(sys.argv[1]).absolute()))

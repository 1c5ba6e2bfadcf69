"""Serves an app that is sending something until a file says how that went."""

import sys
from pathlib import Path

from textual.widgets import Static

from address_review_comments.tui.base import BaseApp, in_browser
from address_review_comments.tui.web_server import serve


class Sender(BaseApp):
    def compose(self):
        yield Static("Sending")

    def page_closed(self):
        Path("asked-to-leave").touch()
        self.set_interval(0.05, self.leave_when_done)

    def leave_when_done(self):
        if Path("sent").exists():
            self.exit()
        elif Path("refused").exists():
            self.exit("1 reply is not sent.")


if __name__ == "__main__":
    if in_browser():
        left = Sender().run()
        Path("finished").touch()
        sys.exit(left)
    command = [sys.executable, __file__]
    sys.exit(serve(command, lambda words: print(words, file=sys.stderr), Path("finished").exists))

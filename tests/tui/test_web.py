"""The page, in real Chromium, and the guards on its server."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from playwright.sync_api import sync_playwright

from address_review_comments.journal import local_reviews
from address_review_comments.journal.pages import served_pages
from address_review_comments.local_review.rounds import open_review
from address_review_comments.paths import state_dir
from address_review_comments.program import own_command
from address_review_comments.tui.widgets.arming import REST_SECONDS
from tests.support.basics import (
    PATIENCE_SECONDS,
    addrev,
    git,
    new_repository,
    require,
    wait_until,
    write,
)

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def running(*arguments, cwd, env=None, program=None):
    with subprocess.Popen(
        program or own_command(*arguments),
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def invitation(server):
    """The address that the server prints."""
    line = next(line for line in server.stderr if line.startswith("Open "))
    return line.split()[1]


class Tab:
    """The page draws on a canvas, so what it shows is read from what its socket brought."""

    def __init__(self, page):
        self.page = page
        self.requests = []
        self.drawn = b""
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", self._listen)

    def _listen(self, socket):
        self.drawn = b""
        size = parse_qs(urlsplit(socket.url).query)
        self.columns, self.rows = int(size["width"][0]), int(size["height"][0])
        socket.on("framereceived", self._note)

    def _note(self, frame):
        self.drawn += frame if isinstance(frame, bytes) else b""

    def wait_until(self, condition):
        # Playwright passes events on only during a call.
        wait_until(lambda: self.page.evaluate("1") and condition(), lambda: self.drawn[-2000:], 0.1)

    def wait_for(self, text):
        self.wait_until(lambda: text.encode() in self.drawn)

    def at(self, column, row):
        box = self.page.locator(".xterm-screen").bounding_box()
        return (
            box["x"] + (column + 0.5) * box["width"] / self.columns,
            box["y"] + (row % self.rows + 0.5) * box["height"] / self.rows,
        )

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=2)
        self.page.mouse.up()

    def then(self, shown, act, *arguments):
        self.drawn = b""
        act(*arguments)
        self.wait_for(shown)

    @property
    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=QUIET,
            ignore_default_args=["--hide-scrollbars"],
            chromium_sandbox=os.geteuid() != 0,
        )
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    with browser.new_context(
        viewport={"width": 800, "height": 500}, permissions=["clipboard-read", "clipboard-write"]
    ) as context:
        yield Tab(context.new_page())
    for review in local_reviews.still_open():  # which ends a server that a failed test left
        local_reviews.decide(review, "failed", "")


def notes():
    return [(note.place.location, note.body) for note in local_reviews.recent()[0].notes]


def being_typed():
    note = local_reviews.recent()[0].being_typed
    return note and note.body


def test_with_a_desktop_and_no_terminal_the_user_reviews_in_a_browser(shop, tmp_path, tab):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/new && mv {tmp_path}/new {tmp_path}/url')
    opener.chmod(0o755)
    arguments = ("review", "--json", "-m", "See cart.py:5")
    with running(*arguments, cwd=shop, env={"BROWSER": str(opener)}) as agent:
        wait_until((tmp_path / "url").exists)
        address = (tmp_path / "url").read_text().strip()
        root = address.rpartition("/")[0] + "/"

        tab.page.goto(address)
        tab.wait_for("Approve")
        tab.page.keyboard.type("1cHalf a")
        tab.wait_for("Shift+Enter adds a line")
        wait_until(lambda: being_typed() == "Half a")
        with tab.page.expect_websocket():
            tab.page.reload()
        tab.wait_for("Half a")
        tab.wait_for("\x1b[?1006h")  # the mouse works again
        tab.page.keyboard.press("Shift+Enter")
        tab.page.keyboard.type("Add a test.\n")
        tab.wait_for("1 comment")
        tab.then("Approve?", tab.page.keyboard.press, "A")
        time.sleep(4 * REST_SECONDS)  # another process's clock: Enter counts only after a rest
        tab.page.keyboard.press("Enter")
        printed, said = agent.communicate(timeout=PATIENCE_SECONDS)

    assert agent.returncode == 0
    assert json.loads(printed)["markdown"].endswith("+step_5 = 500\n```\n\nHalf a\nAdd a test.\n")
    assert "127.0.0.1" not in printed + said
    assert [url for url in tab.requests if not url.startswith(root)] == []
    assert tab.page.wait_for_selector("#closed").inner_text() == (
        "Sent: approved, with 1 comment. You can close this tab."
    )
    wait_until(lambda: not served_pages())


def test_the_mouse_and_the_clipboard_work_as_on_any_page(shop, tmp_path, tab):
    write(shop, {"cart.py": "".join(f"new_{number}\n" for number in range(1, 41))})
    api = new_repository(tmp_path / "api", {"README.md": "API\n"})
    write(api, {"cart.py": "".join(f"a_{number}\n" for number in range(1, 11)), "z.py": "z\n"})
    open_review(shop, ["../api", "."])
    keyboard, mouse = tab.page.keyboard, tab.page.mouse
    save, comment = (8, -1), (13, -1)  # in the key bar

    def line(number):
        return 9, number + 4

    def write_comment(location, act, *arguments):
        tab.then(f"api (main) · {location} ", mouse.click, *tab.at(*comment))
        act(*arguments)
        wait_until(being_typed)
        tab.then("Request changes", mouse.click, *tab.at(*save))

    with running("attach", "--web", cwd=shop) as server:
        tab.page.goto(invitation(server))
        tab.wait_for("Approve")

        # A drag past the file's end stops there, and Ctrl+C and Ctrl+V use the clipboard.
        tab.then("Selecting", tab.drag, line(9), line(11))
        keyboard.press("Control+c")
        wait_until(lambda: tab.clipboard == "a_9\na_10")
        tab.page.evaluate("navigator.clipboard.writeText('from\\nelsewhere')")
        write_comment("cart.py:9-10", keyboard.press, "Control+v")

        tab.then("from", mouse.dblclick, *tab.at(*line(12)))
        tab.wait_for("Cancel")
        keyboard.type("!")
        tab.then("Request changes", mouse.click, *tab.at(*save))

        # What the page's own selection holds is copied too.
        keyboard.down("Shift")
        tab.drag((0, 1), (3, 1))
        keyboard.up("Shift")
        keyboard.press("Control+c")
        wait_until(lambda: tab.clipboard.strip().startswith("ap"), lambda: tab.clipboard)

        mouse.click(*tab.at(*line(7)))
        keyboard.down("Shift")
        tab.then("Selecting", mouse.click, *tab.at(*line(8)))
        keyboard.up("Shift")
        write_comment("cart.py:7-8", keyboard.type, "shifted")

        tab.then("Selecting", tab.drag, line(2), line(4))
        tab.drawn = b""
        for _ in range(20):
            mouse.wheel(0, 120)
        tab.wait_for("step_20")
        write_comment("cart.py:2-4", keyboard.type, "wheeled")

    assert notes() == [
        ("cart.py:9-10", "from\nelsewhere!"),
        ("cart.py:7-8", "shifted"),
        ("cart.py:2-4", "wheeled"),
    ]


def test_at_a_checkpoint_ctrl_c_copies_and_never_aborts(tmp_path, tab):
    script = tmp_path / "shell"
    script.write_text(
        """#!/bin/sh
        thread=$(addrev start | grep -o 'PRRT_[^")]*' | head -1)
        addrev checkpoint --thread-id $thread --analysis Checked --recommended-action post \\
            --draft-reply 'As it should be.' >/dev/null &
        agent=$!
        trap 'kill $agent $! 2>/dev/null; wait' TERM
        addrev attach --web &
        wait
        """
    )
    script.chmod(0o755)
    with running("mock", "--shell", cwd=tmp_path, env={"SHELL": str(script)}) as shell:
        tab.page.goto(invitation(shell))
        tab.wait_for("As it should be.")
        tab.page.keyboard.press("Control+c")
        tab.drag((2, 3), (40, 10))
        tab.page.keyboard.press("Control+c")
        wait_until(lambda: "\n    if code is None:\n" in tab.clipboard)
        tab.then("Esc close", tab.page.keyboard.press, "?")


def test_text_is_copied_from_one_line_by_a_double_click_and_while_a_box_is_open(shop, tab):
    write(shop, {"cart.py": "total = größe\n" * 3})
    keyboard, mouse = tab.page.keyboard, tab.page.mouse
    git(shop, "commit", "-am", "Work so far")
    write(shop, {"cart.py": "total = größe\n" * 3 + "last = 1\n"})

    def copies(text, select, *arguments):
        tab.drawn = b""
        select(*arguments)
        highlighted = rb"\[7;[\d;]+m[^\x1b]*" + text.split()[-1].encode()
        tab.wait_until(lambda: re.search(highlighted, tab.drawn))
        keyboard.press("Control+c")
        wait_until(lambda: tab.clipboard == text, lambda: tab.clipboard)

    with running("review", "--web", cwd=shop) as server:
        tab.page.goto(invitation(server))
        tab.wait_for("Approve")
        copies("größe", mouse.dblclick, *tab.at(17, 4))
        copies("total =", tab.drag, (7, 5), (13, 5))
        tab.then("Cancel", keyboard.type, "c")
        keyboard.type("Why")
        copies("last", tab.drag, (7, 7), (10, 7))
        copies("total", mouse.dblclick, *tab.at(8, 4))
        keyboard.type("?\n")
        wait_until(lambda: notes() == [("cart.py:2", "Why?")], notes)


@pytest.mark.parametrize(
    ("stop", "ending", "status", "said"),
    [
        ("close the tab", "refused", 1, "1 reply is not sent.\n"),
        ("SIGINT", "sent", 0, ""),
        ("SIGHUP", "refused", 1, "1 reply is not sent.\n"),
    ],
)
def test_what_is_being_sent_is_finished_or_named(tmp_path, tab, stop, ending, status, said):
    program = [sys.executable, Path(__file__).with_name("slow_sender.py")]
    with running(cwd=tmp_path, program=program) as server:
        tab.page.goto(invitation(server))
        tab.wait_for("Sending")
        if stop == "close the tab":
            tab.page.close()
        else:
            os.killpg(server.pid, signal.Signals[stop])  # as a terminal does
        wait_until((tmp_path / "asked-to-leave").exists)
        (tmp_path / ending).touch()
        assert (server.wait(PATIENCE_SECONDS), server.stderr.read()) == (status, said)
    assert (tmp_path / "finished").exists()


def test_a_half_rewritten_comment_is_in_its_box_again_after_the_tab_was_closed(shop, tab):
    review, keyboard = open_review(shop, summary="cart.py:5"), tab.page.keyboard
    with running("attach", "--web", cwd=shop) as server:
        address = invitation(server)
        tab.page.goto(address)
        tab.wait_for("Approve")
        tab.then("1 comment", keyboard.type, "1cKeep me\n")
        tab.then("Cancel", keyboard.type, "ne")
        keyboard.press("Control+a")
        tab.then("Frag", keyboard.insert_text, "Frag")
        tab.page.goto("about:blank")
        wait_until(lambda: not local_reviews.is_showing(review.id))
        assert notes() == [("cart.py:5", "Keep me")]

        tab.then("Frag", tab.page.goto, address)
        tab.then("1 comment", keyboard.type, "ment\n")
        wait_until(lambda: notes() == [("cart.py:5", "Fragment")], notes)


def test_two_checkouts_of_the_same_name_and_branch_are_told_apart(tmp_path, tab):
    for team in ("red", "blue"):
        write(new_repository(tmp_path / team / "api", {"a.py": "1\n"}), {"a.py": "2\n"})
    with running("review", ".", "../../blue/api", "--web", cwd=tmp_path / "red/api") as server:
        tab.page.goto(invitation(server))
        tab.wait_for("red/api (main)")
        tab.wait_for("blue/api (main)")
        assert tab.page.title() == f"api · {tmp_path / 'red'}"


def test_at_520_pixels_the_key_bar_has_both_verdicts(shop, tab):
    tab.page.set_viewport_size({"width": 520, "height": 500})
    with running("review", "--web", cwd=shop) as server:
        tab.page.goto(invitation(server))
        tab.wait_for("Request changes")
        tab.wait_for("Approve")
        tab.then("Request changes?", tab.page.mouse.click, *tab.at(45, -2))
        # No scroll bar of the browser's takes a part of the width.
        assert tab.page.evaluate("document.querySelector('.xterm-viewport').clientWidth") == 520


def test_an_address_works_once_and_nothing_that_an_agent_reads_opens_the_page(shop, browser, tab):
    open_review(shop)
    with running("attach", "--web", cwd=shop) as server, browser.new_context() as elsewhere:
        address = invitation(server)
        stored = "".join(
            f"{file} {file.read_bytes()}" for file in state_dir().rglob("*") if file.is_file()
        )
        listed = addrev("waiting", "--json", cwd=shop).stdout
        assert address.rpartition("/")[2] not in stored + listed

        tab.page.goto(address)
        tab.wait_for("Approve")
        other = Tab(elsewhere.new_page())
        for refused in (address, json.loads(listed)["pages"][0]["address"]):
            other.page.goto(refused)
            assert "works once" in other.page.wait_for_selector("#closed").inner_text()
            assert other.drawn == b""

        tab.then("Approve", tab.page.goto, address)  # the browser that used it may come back
        other.page.goto(addrev("attach", "--web", cwd=shop).stderr.split()[1])
        other.wait_for("Approve")
        assert "another tab" in tab.page.wait_for_selector("#closed").inner_text()
        tab.page.reload()
        assert "works once" in tab.page.wait_for_selector("#closed").inner_text()


def test_the_server_answers_only_to_its_key_host_and_origin(shop):
    socket = {
        "Upgrade": "websocket",
        "Connection": "Upgrade",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    }
    open_review(shop)
    with running("attach", "--web", cwd=shop) as server, httpx.Client(trust_env=False) as client:
        address = invitation(server)
        root = address.rpartition("/")[0]
        assert client.get(address, headers={"Host": "other.test"}).status_code == 403
        key = re.search('data-key="(.+)"', client.get(address).text)[1]
        refused = [
            client.get(address),
            client.get(f"{root}/wrong"),
            client.get(f"{root}/ws", headers={**socket, "Origin": root}),
            client.get(f"{root}/ws?key={key}", headers={**socket, "Origin": "http://other.test"}),
            client.get(f"{root}/ws?key={key}", headers=socket),
        ]
        assert [response.status_code for response in refused] == [403] * len(refused)
        assert not any(key in response.text for response in (*refused, client.get(root)))
        server.terminate()
        assert server.communicate(timeout=PATIENCE_SECONDS) == ("", "")
    assert served_pages() == []
    assert len(local_reviews.still_open()) == 1

"""kill -9 at seeded random moments, then start again: python -m benchmarks.kills

The real process runs in tmux against the mock GitHub and the scripted agent. A simulated person
reads the screen and presses keys. Between two starts they work in their checkout, and a colleague
pushes or force-pushes. Linux only, since orphans are looked for in /proc.
"""

import argparse
import json
import os
import random
import re
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from address_review_comments.program import own_command
from address_review_comments_mock.github import MockGitHub, branch, checks, faults
from address_review_comments_mock.github.exchange import DropConnection
from tests.promises.bench import Bench, reply_text
from tests.promises.checkout_watch import CheckoutWatch
from tests.promises.ledger import RERUN, Approval, Ledger, Listed, reviewers_comments
from tests.support.basics import PATIENCE_SECONDS, git, wait_until
from tests.support.script import FOOTER, propose
from tests.support.terminal import READING_SECONDS, Terminal

# A kill is aimed at a phase, and falls up to so many seconds after the phase begins.
PHASES = {
    "starting": 0.4,
    "drafting": 0.8,
    "deciding": 0.3,
    "undoing": 0.4,
    "sending": 0.5,
    "pushed": 0.2,
    "reviewing": 2.5,
    "submitting": 0.1,
    "resolving": 0.4,
}
AIMS = [*PHASES, "reviewing"]
# With `--update`, a round is a `MergingRound`.
MODES = ["", "--push-first", "--jobs 2", "--no-commit", "--update merge", "--update rebase"]
MERGING_PHASES = {"updating": 0.6, "describing": 0.2, "rerunning": 0.2, "merging": 0.2}
PHASES |= MERGING_PHASES
# What GitHub does with a write whose sender has been killed.
FATES = ["takes it", "takes it late", "loses it"]
KEYS = {"resolve": "1", "post": "2", "feedback": "4", "skip": "5"}
UNDECIDED = ("queued", "drafting", "checking", "proposed")
_MOST_SENDS = 3


class Shown(NamedTuple):
    """A checkpoint, as read off the screen."""

    thread: int
    reply: str
    message: str
    lines: tuple[str, ...]
    names_commit: bool


class Round:
    """One pull request, taken to its end through a number of kills."""

    def __init__(self, github: MockGitHub, folder: Path, seed: str, mode: str) -> None:
        self.github, self.folder, self.mode = github, folder, mode
        self.bench, self.random = Bench(github, folder), random.Random(seed)
        self.ledger, self.checkout = Ledger(self.bench), CheckoutWatch(self.bench)
        self.terminals = ExitStack()
        # Orphans are known by an entry in PATH, the one variable that every child inherits.
        self.mark = f"{folder}/mark"
        self.life, self.aim, self.fate = 0, "", FATES[0]
        self.is_dead, self.is_idle = threading.Event(), threading.Event()
        # What the person has begun in this life, and how many requests came before it.
        self.begun: set[str] = set()
        self.requests_before = self.sends = 0
        # By thread's number.
        self.approvals: dict[int, Approval] = {}
        self.told: dict[int, str] = {}
        # The threads for which there is a reason to draft or decide again.
        self.unsettled: set[int] = set()
        # The journal, as the last kill left it.
        self.kept: dict[str, dict] = {}
        self.fell: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        github.inject(self._take_write, on="mutation", times=None)

    def play(self, aims: list[str]) -> None:
        for self.aim in aims:
            delay = self.random.uniform(0, PHASES[self.aim])
            self.fate = self.random.choice(FATES)
            self._keep_work()
            terminal, pid = self._start()
            killer = threading.Thread(target=self._kill, args=(pid, delay), daemon=True)
            killer.start()
            self._work(terminal)
            killer.join()
            self._check()
            self._others_work()
        self.aim, self.fate = "", FATES[0]
        for _ in range(4):
            self._work(self._start()[0])
            self.kept = self._journal()
            self._check()
            if not self._states() & {*UNDECIDED, "approved", "sending", "resolving"}:
                break
            if "--no-commit" in self.mode:
                with self.checkout.users_turn():
                    self.bench.user.push_everything()
        self._check_all_arrived()

    def orphans(self) -> dict[int, bytes]:
        found, mark = {}, self.mark.encode()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes():
                    found[int(process.name)] = (process / "cmdline").read_bytes()
        return found

    def _check(self) -> None:
        wait_until(lambda: not self.orphans(), lambda: f"orphans: {self.orphans()}", every=0.3)
        self.ledger.check()
        self.checkout.check()

    def _check_all_arrived(self) -> None:
        for number, thread in enumerate(self.bench.threads):
            if self.kept[thread.id]["state"] == "skipped":
                assert number not in self.approvals, f"once: the approval of {number} is lost"
                continue
            approval = self.approvals.get(number)
            assert approval and self.ledger.has_posted(approval), f"once: {number} is not posted"
            # A force-push between the review and the resolve leaves the thread open.
            is_left_open = number in self.unsettled and not thread.is_resolved
            is_as_decided = thread.is_resolved == approval.resolves
            assert is_as_decided or is_left_open, f"once: not as decided: {approval}"
            self.counts["replies"] += 1
        self.counts.update(self.checkout.seen, push=self.ledger.pushes)

    def _keep_work(self) -> None:
        """A reviewer adds a thread, unless one is still to pass through the phase."""
        wanted = {"drafting": UNDECIDED[:2], "deciding": UNDECIDED, "undoing": UNDECIDED}
        if not self._states() & set(wanted.get(self.aim, (*UNDECIDED, "approved"))):
            self.bench.add_item()
            if self.random.random() < 0.4:
                self.bench.add_item(self.random.choice(["plain", "no change"]))

    def _others_work(self) -> None:
        user, colleague, dice = self.bench.user, self.bench.colleague, self.random
        with self.checkout.users_turn():
            if "--no-commit" in self.mode:
                user.push_everything()
            edits = (lambda: user.edit("shared.txt"), lambda: user.edit("notes.txt"))
            dice.choice([*edits, user.commit, user.amend, user.switch])()
            if "--no-commit" not in self.mode and dice.random() < 0.6:
                user.start_afresh()
                user.edit("mine.txt")  # which the next fast-forward must keep
        # The worst time for a force-push is between our push and our review.
        if self.aim == "pushed" or dice.random() < 0.15:
            numbers = range(len(self.bench.threads))
            head = self.bench.head()
            self.unsettled |= {n for n in numbers if not self.ledger.lacks(head, [f"file-{n}.txt"])}
            dice.choice([colleague.drop_last_commit] * 2 + [colleague.rewrite_last_commit])()
            self.counts["force-pushes"] += 1
        elif dice.random() < 0.25:
            colleague.push()
            self.counts["colleague's pushes"] += 1

    def _start(self) -> tuple[Terminal, int]:
        self.life += 1
        pid_file = self.folder / f"pid-{self.life}"
        path = os.environ["PATH"] + os.pathsep + self.mark
        command = [
            *("sh", "-c", 'echo $$ > "$0"; exec "$@"', pid_file, "env", f"PATH={path}"),
            *own_command("42", "--agent", self.bench.script.command, *self.mode.split()),
        ]
        self.ledger.expire()
        self.requests_before, self.sends, self.begun = len(self.github.requests), 0, set()
        self.is_dead, self.is_idle = threading.Event(), threading.Event()
        # Each stays open to the round's end, so that no hang-up tidies orphans away.
        terminal = self.terminals.enter_context(
            Terminal(command, self.bench.clone, self.github.env, size=(170, 70))
        )
        pid = int(wait_until(lambda: pid_file.exists() and pid_file.read_text()))
        wait_until(lambda: self._has_asked("Review"), terminal.screen)
        return terminal, pid

    def _has_asked(self, name: str) -> bool:
        return any(r.is_about(name) for r in self.github.requests[self.requests_before :])

    def _kill(self, pid: int, delay: float) -> None:
        """If the person runs out of things to do before the phase begins, it falls then."""
        head = self.bench.head()
        signs: dict[str, Callable[[], object]] = {
            "starting": lambda: True,
            "drafting": lambda: self._has_asked("Checks") and "drafting" in self._states(),
            "pushed": lambda: self.bench.head() != head,
            "reviewing": lambda: self._has_asked("mutation"),
            "submitting": lambda: self._has_asked("SubmitReview"),
            "resolving": lambda: self._has_asked("Resolve"),
            "describing": lambda: self._has_asked("SetDescription"),
            "rerunning": lambda: self._has_asked(RERUN),
            "merging": lambda: self._has_asked("Merge"),
        }
        has_begun = signs.get(self.aim, lambda: self.aim in self.begun)
        while not (has_begun() or self.is_idle.wait(0.03)):
            pass
        self.is_idle.wait(delay)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            self.fell["idle" if self.is_idle.is_set() else self.aim] += 1
        self.kept = self._journal()
        self.is_dead.set()

    def _take_write(self, request, proceed):
        fate, is_dead = self.fate, self.is_dead
        if is_dead.wait(0.15):
            if fate == "loses it":
                raise DropConnection
            if fate == "takes it late":  # after the next process has read the pull request
                return faults.LandLate(requests=5)(request, proceed)
        return proceed()

    def _work(self, terminal: Terminal) -> None:
        deadline = time.monotonic() + 3 * PATIENCE_SECONDS
        while not self.is_dead.wait(0.3):
            screen = terminal.screen()
            assert time.monotonic() < deadline, f"stuck at\n{screen}"
            if "[exit" in screen:
                # With decisions still unsent, the status is 1.
                is_over = (
                    "[exit 0]" in screen or "decided is kept" in screen or self.is_dead.wait(5)
                )
                assert is_over, f"it ended by itself:\n{screen}"
                return self.is_idle.set()
            if "What goes out as" in screen:
                self._send(terminal)
            elif shown := _checkpoint_on(screen):
                self._decide(terminal, shown)
            elif "Summary" in screen and not self._states() & {*UNDECIDED, "sending"}:
                self._wind_up(terminal)
        return None

    def _wind_up(self, terminal: Terminal) -> None:
        if self._states() & {"approved", "resolving"} and self.sends < _MOST_SENDS:
            if not self.is_dead.wait(1.5) and "What goes out as" not in terminal.screen():
                terminal.press("p")
        elif self.aim:
            self.is_idle.set()
        else:
            terminal.press("q")

    def _send(self, terminal: Terminal) -> None:
        """Enter scrolls on until all has been seen, and then sends."""
        screen = self._still_screen(terminal)
        if "What goes out as" not in screen or "Committing and" in screen or "·······" in screen:
            return
        is_pointless = "nothing for GitHub" in screen or "is not checked out" in screen
        if is_pointless or self.sends >= _MOST_SENDS:
            self.sends = _MOST_SENDS
            terminal.press("Escape")
            return
        answers, commits = [], []
        for action, line in re.findall(r"(resolve|post) +app\.py:(\d+) ·", screen):
            approval = self.approvals.get(int(line) // 10)
            assert approval, f"no key press: app.py:{line} is listed in\n{screen}"
            assert approval.resolves == (action == "resolve"), f"as shown: {approval} in\n{screen}"
            answers.append(approval)
        steps = {
            n: self.approvals[int(n)] for n in re.findall(r"Commit (\d+)-\d+(?! +\(y)", screen)
        }
        for commit, number in re.findall(r" ([0-9a-f]{7}) (?:.*\(yours\)|Commit (\d+)-)", screen):
            held = (steps[number],) if number else ()
            commits.append(Listed(commit, held, held[0].message if held else ""))
        if "one patch" in screen:
            self.checkout.check()
            self.checkout.patch = [line for each in steps.values() for line in each.lines]
        self.ledger.press(answers, commits)
        terminal.press("Enter")
        self.begun.add("sending")
        self.sends += self._has_effect(terminal, lambda now: "What goes out as" not in now)

    def _decide(self, terminal: Terminal, shown: Shown) -> None:
        number = shown.thread
        self._check_nothing_lost(shown)
        action = self.random.choice(["resolve"] * 12 + ["post", "post", "feedback", "skip"])
        if number in self.approvals or self.aim in ("undoing", "resolving", "pushed"):
            action = "resolve"
        terminal.press(KEYS[action])
        screen = self._still_screen(terminal)
        if _checkpoint_on(screen) != shown or f"❯ {KEYS[action]}" not in screen:
            return
        if action in ("resolve", "post"):
            self._approve(shown, resolves=action == "resolve")
        # Once in a while GitHub and the agent hang, and the decision must not wait for them.
        is_hanging = not self.counts["decisions in a hang"] or self.random.random() < 0.2
        if is_hanging:
            self.github.inject(faults.Hold(), on="query", times=None)
            self.bench.agent_may_work.unlink()
        terminal.press("Enter")
        self.begun.add("deciding")
        if action == "feedback" and self._has_effect(terminal, lambda now: "Enter sends" in now):
            terminal.type(told := f"Otherwise, {self.life}.")
            self._still_screen(terminal)
            terminal.press("Enter")
            self.told[number] = told
        is_taken = self._has_effect(terminal, lambda now: _checkpoint_on(now) != shown)
        if is_hanging:
            self._end_hang(shown, is_taken)
        if (
            is_taken
            and action == "resolve"
            and (self.aim == "undoing" or self.random.random() < 0.1)
        ):
            terminal.press("u")
            self.begun.add("undoing")
            self.counts["undos"] += 1
            self.kept.pop(self.bench.threads[number].id, None)
            if self._has_effect(terminal, lambda now: "You have undone" in now):
                self.ledger.expire(thread_id=self.bench.threads[number].id)

    def _approve(self, shown: Shown, *, resolves: bool) -> None:
        thread = self.bench.threads[shown.thread]
        body = shown.reply + "\n\nFixed in <commit>." * shown.names_commit + FOOTER
        claims = tuple(line[1:] for line in shown.lines if line[0] == "+")
        asked = reviewers_comments(thread)
        approval = Approval(thread.id, body, resolves, asked, shown.lines, shown.message, claims)
        self.approvals[shown.thread] = approval
        if "--push-first" in self.mode:
            self.ledger.press([approval])

    def _end_hang(self, shown: Shown, is_taken: bool) -> None:
        key = self.bench.threads[shown.thread].id

        def is_stored() -> bool:
            return self.is_dead.is_set() or self._journal()[key]["state"] != "proposed"

        if is_taken:
            wait_until(is_stored, lambda: f"no waiting: the decision on {shown} waits", every=0.1)
            self.counts["decisions in a hang"] += not self.is_dead.is_set()
        self.github.clear_faults()
        self.github.inject(self._take_write, on="mutation", times=None)
        self.bench.agent_may_work.touch()

    def _check_nothing_lost(self, shown: Shown) -> None:
        """What the journal had at the last kill is not asked for, or made, again."""
        kept = self.kept.pop(self.bench.threads[shown.thread].id, None)
        if kept is None or shown.thread in self.unsettled:
            return
        assert kept["state"] in UNDECIDED, f"once: {shown} was {kept['state']}, and is back"
        if kept["state"] == "proposed":
            draft = kept["draft"]["proposal"]["reply"]
            assert shown.reply == draft, f"once: the draft {draft!r} is lost to {shown}"
        elif kept.get("revision") and (told := self.told.get(shown.thread)):
            assert told in "".join(self.bench.script.prompts), f"once: {told!r} is lost"

    def _still_screen(self, terminal: Terminal) -> str:
        """The screen, if what matters on it has stayed long enough for Enter to count."""
        before = terminal.screen()
        self.is_dead.wait(READING_SECONDS)
        now = terminal.screen()
        is_same = re.findall(r"\b[0-9a-f]{7}\b|app\.py:\d+", before) == re.findall(
            r"\b[0-9a-f]{7}\b|app\.py:\d+", now
        )
        return now if is_same and not self.is_dead.is_set() else ""

    def _has_effect(self, terminal: Terminal, shows: Callable[[str], bool]) -> bool:
        """It does not wait for ever: an Enter that comes too soon is ignored."""
        deadline = time.monotonic() + 5
        while not self.is_dead.wait(0.15) and time.monotonic() < deadline:
            if shows(terminal.screen()):
                return True
        return False

    def _states(self) -> set[str]:
        """Of the threads. One that the journal does not have yet counts as queued."""
        records = self._journal()
        return {records.get(t.id, {"state": "queued"})["state"] for t in self.bench.threads}

    def _journal(self) -> dict[str, dict]:
        path = self.folder / "state" / "journal.sqlite3"
        if not path.exists():
            return {}
        with closing(sqlite3.connect(path, timeout=20)) as journal:
            if not journal.execute("PRAGMA user_version").fetchone()[0]:
                return {}
            rows = journal.execute("SELECT thread_id, data FROM records").fetchall()
        return {key: {"state": "queued", **json.loads(data)} for key, data in rows}


class MergingRound(Round):
    """A conflict, a new description and a flaky check, and then the merge."""

    def play(self, aims: list[str]) -> None:
        self.mode += " --watch"
        self.bench.script.turns("*", [propose("")])
        self.github.inject(self._take_write, on=RERUN, times=None)
        self.bench.pull.repository.viewer_permission = "ADMIN"
        self.bench.pull.review_decision = "APPROVED"
        for self.aim in sorted(aims, key=[*MERGING_PHASES].index):
            self.fate = self.random.choice(FATES)
            self._add_work()
            terminal, pid = self._start()
            delay = self.random.uniform(0, PHASES[self.aim])
            killer = threading.Thread(target=self._kill, args=(pid, delay), daemon=True)
            killer.start()
            self._work(terminal)
            killer.join()
            self._check()
        self.aim, self.fate = "", FATES[0]
        self._work(self._start()[0])
        self._check()
        merged = git(self.bench.remote, "rev-parse", "main^2")
        assert merged == self.bench.head(), f"as shown: merged {merged}"
        for approval in self.approvals.values():
            assert self.ledger.has_posted(approval), f"once: never posted: {approval}"
        self.counts.update(merges=1, push=self.ledger.pushes)

    def _add_work(self) -> None:
        pull = self.bench.pull
        if self.aim == "updating":
            self.bench.move_main(conflicts=True)
        elif self.aim == "describing":
            self.bench.add_description_item()
        elif self.aim == "rerunning" and not pull.checks:
            with self.github.lock:
                branch.follow(pull)
                checks.add_check(pull, "test", "FAILURE", log="", reruns_as="SUCCESS")

    def _work(self, terminal: Terminal) -> None:
        deadline, listed = time.monotonic() + 3 * PATIENCE_SECONDS, ""
        while not self.is_dead.wait(0.1):
            screen = self._still_screen(terminal)
            assert time.monotonic() < deadline, f"stuck at\n{screen}"
            if "[exit" in screen:
                assert self.bench.pull.state == "MERGED", f"it ended by itself:\n{screen}"
                return self.is_idle.set()
            if "Merge #42?" in screen:
                self.ledger.press([], once=re.findall(r"feature at (\w+) into", screen)[0])
                terminal.press("1", "Enter")
            elif "Force the push?" in screen:
                named = screen.partition("off that branch")[2]
                self._let_go(listed, re.findall(r"\b([0-9a-f]{7}) ", named))
                terminal.press("2", "Enter")
            elif "What goes out as" in screen and "Committing and" not in screen:
                listed = screen
                self._let_go(listed, None if "forced push" in screen else [])
                terminal.press("Enter")
            elif "C Run again" in screen:
                self.ledger.press([], once="rerun")
                terminal.press("C")
            elif "1 resolve" in screen and "4 feedback" in screen:
                self._note_approval(screen)
                terminal.press("1", "Enter")
            elif "Summary" in screen:
                self._go_on(terminal, screen)
        return None

    def _go_on(self, terminal: Terminal, screen: str) -> None:
        if "C reruns" in screen:
            terminal.press("Left")
        elif "Nothing has been sent of" in screen:  # one Send takes one edit of the description
            terminal.press("p")
            self._has_effect(terminal, lambda now: "What goes out as" in now)
        elif "M merges it" in screen and self.aim in ("merging", ""):
            terminal.press("M")
            self._has_effect(terminal, lambda now: "Merge #42?" in now)
        elif "M merges it" in screen:
            self.is_idle.set()

    def _note_approval(self, screen: str) -> None:
        if found := re.search(r"It is meant, number (\d+)\.", screen):
            thread = self.bench.threads[int(found[1])]
            edit = self.bench.pull.body, f"About {found[1]}."
            self.approvals[int(found[1])] = Approval(
                thread.id, found[0] + FOOTER, True, reviewers_comments(thread), description=edit
            )

    def _let_go(self, screen: str, leaving: list[str] | None) -> None:
        """None: the key only leads to the forced push's own question."""
        if leaving is None:
            return
        lines = re.findall(r"resolve +app\.py:(\d+) ·", screen)
        ids = re.findall(r"│   ([0-9a-f]{7}) ", screen)
        commits = [Listed(each) for each in ids[:-1]]
        commits += [Listed(each, brings_in=self.bench.on_main[-1]) for each in ids[-1:]]
        self.ledger.press([self.approvals[int(line) // 10] for line in lines], commits, leaving)
        self.begun |= {"updating"} if ids else set()


def _checkpoint_on(screen: str) -> Shown | None:
    if "3 edit " not in screen:
        return None
    lines = tuple(sorted(map("".join, re.findall(r"([+-]) ((?:fix|new|mine)-[\d-]+)", screen))))
    if draft := re.search(r"reply-((\d+)-\d+)", screen):
        reply, message = reply_text(draft[1]), f"Commit {draft[1]}"
        return Shown(int(draft[2]), reply, message, lines, "Fixed in" in screen)
    if draft := re.search(r"It is meant, number (\d+)\.", screen):
        return Shown(int(draft[1]), draft[0], "", lines, "Fixed in" in screen)
    return None


def play_round(seed: str, mode: str, aims: list[str]) -> tuple[Counter[str], Counter[str], str]:
    """Where the kills fell, what else happened, and what went wrong."""
    with tempfile.TemporaryDirectory(prefix="kills-") as name, MockGitHub() as github:
        folder = Path(name).resolve()
        (folder / ".gitconfig").write_text(
            "[user]\nname = Me\nemail = me@example.com\n[init]\ndefaultBranch = main\n"
        )
        kept = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=name, TMPDIR=name, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        os.environ.update(ADDREV_STATE_DIR=str(folder / "state"), ADDREV_UNDO_SECONDS="1.5")
        game, failure = (
            (MergingRound if "--update" in mode else Round)(github, folder, seed, mode),
            "",
        )
        with game.terminals:
            try:
                game.play(aims)
            except AssertionError as error:
                failure = f"{error}\nat start {game.life} of {aims}"
            for pid in game.orphans():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        return game.fell, game.counts, failure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--parallel", type=int, default=3, help="rounds at a time")
    parser.add_argument("--mode", action="append", choices=MODES, help="as in --mode=--no-commit")
    options = parser.parse_args()
    rounds = []
    for number, done in enumerate(range(0, options.kills, len(AIMS))):
        seed = f"{options.seed}/{number}"
        aims = random.Random(seed).sample(AIMS, min(len(AIMS), options.kills - done))
        modes = options.mode or MODES
        if "--update" in (mode := modes[number % len(modes)]):
            aims = ([*MERGING_PHASES] * 3)[: len(aims)]
        rounds.append((seed, mode, aims))
    fell, totals, failures = {mode: Counter[str]() for mode in MODES}, Counter[str](), 0
    with ProcessPoolExecutor(options.parallel, max_tasks_per_child=1) as pool:
        results = [pool.submit(play_round, *each) for each in rounds]
        for (seed, mode, _), result in zip(rounds, results, strict=True):
            where, counts, failure = result.result()
            fell[mode] += where
            totals, failures = totals + counts, failures + bool(failure)
            print(f"round {seed} {mode}: {failure or 'ok'}", file=sys.stderr)
    print(f"{'killed while':<14}", *(f"{mode or 'no flag':>14}" for mode in MODES))
    for phase in (*PHASES, "idle"):
        print(f"{phase:<14}", *(f"{fell[mode][phase]:>14}" for mode in MODES))
    print(f"{sum(each.total() for each in fell.values())} kills;", dict(totals))
    print(f"{failures} of {len(rounds)} rounds broke a promise")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()

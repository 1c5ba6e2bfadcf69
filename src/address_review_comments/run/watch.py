"""Staying on the pull request. This only reads GitHub, and takes in what arrives."""

import asyncio
import time

from address_review_comments.errors import Problem
from address_review_comments.github.client import GitHub
from address_review_comments.github.paging import both
from address_review_comments.github.reports import read_activity
from address_review_comments.journal.store import Store
from address_review_comments.model.run_events import heads_so_far
from address_review_comments.run.live import Live
from address_review_comments.run.looking import Looking

# A look costs one rate-limit point, so a quiet hour costs 120, and a few more at its start.
_LONGEST_PAUSE_SECONDS = 30


def next_pause(shortest: float, quiet_for: float) -> float:
    """An answer is likeliest soon after something has happened."""
    return min(max(shortest, quiet_for / 3), _LONGEST_PAUSE_SECONDS)


async def watch(
    store: Store, live: Live, github: GitHub, looking: Looking, shortest_pause: float
) -> None:
    seen, quiet_since = object(), time.monotonic()
    while await live.updates.until(lambda: live.is_watching and not live.sending):
        try:
            now = await read_activity(github, store.run.repository, store.run.pull_request.number)
            if now != seen or live.last_look.failure or live.last_look.arrivals:
                quiet_since = time.monotonic() if now != seen else quiet_since
                await both(looking.look_again(), looking.look_at_ci())
                await looking.take_arrivals()
                seen = now
            if (pull := store.run.pull_request).state != "open":
                live.watch_news = f"#{pull.number} is {pull.state}, so the watch has ended."
                live.is_watching, live.is_ending = False, True
                return
            live.watch_news = None
        except Problem as problem:
            live.watch_news = f"The watch goes on, but its last look failed. {problem.cause}"
        await asyncio.sleep(next_pause(shortest_pause, time.monotonic() - quiet_since))


async def follow_checks(store: Store, live: Live, looking: Looking, shortest_pause: float) -> None:
    """Keep the summary up to date until GitHub's last word on CI and merging has been read."""

    def pause() -> float | None:
        """The shortest time before the next look, or None if none is due."""
        checks, facts = live.ci.checks, live.merge_facts
        if store.records.remaining or live.sending or not checks:
            return None
        if live.ci.is_behind(store.run) or (facts and not facts.is_known_for(facts.head)):
            return shortest_pause / 3  # GitHub usually catches up in a second or two
        # A watch sees them end by itself.
        is_running = live.ci.are_checks_coming and store.run.is_open and not live.is_watching
        return shortest_pause if is_running or checks.is_cut_off else None

    while await live.updates.until(pause):
        since = time.monotonic()
        while shortest := pause():
            await asyncio.sleep(next_pause(shortest, time.monotonic() - since))
            if pause():
                await looking.look_at_ci()
            if live.merge_facts and live.merge_facts.head not in heads_so_far(store.run):
                await looking.look_again()  # somebody else has pushed

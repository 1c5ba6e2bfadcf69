"""Merging the head that the user has confirmed, if all is still as it was shown."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer
from address_review_comments.model.merge_offer import MergeOffer, Method
from address_review_comments.publish.send import Sender
from address_review_comments.run.merging import offer_of

_ASK_AGAIN = "M shows how it stands now."


async def merge(sender: Sender, shown: MergeOffer, method: Method | None) -> None:
    """One attempt, and no waiting for the network: a merge an hour later would be a surprise."""
    store, looking = sender.context.store, sender.looking
    await looking.look_for_merge()
    now = offer_of(store.run, store.records, sender.live)
    if not isinstance(now, MergeOffer):
        raise Problem("Nothing was merged.", now or _ASK_AGAIN)
    if not shown.still_holds(now, method):
        raise Problem("Nothing was merged: the pull request has changed meanwhile.", _ASK_AGAIN)
    try:
        await sender.pacer.write(partial(sender.writes.merge, shown, method))
    except NoAnswer as problem:
        if not await _has_landed(sender):
            raise Problem(f"The merge may not have arrived. {problem.cause}", _ASK_AGAIN) from None
    finally:
        await looking.look_again()
        await looking.look_at_ci()


async def _has_landed(sender: Sender) -> bool:
    pace = sender.pacer.pace
    deadline = time.monotonic() + pace.before_absence_counts
    with suppress(Problem):
        while True:
            facts = await sender.looking.read_merge_facts()
            if facts.status in ("merged", "queued") or facts.has_auto_merge:
                return True
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(pace.between_looks)
    return False

"""A busy machine may hand over in two parts what the terminal sent at once."""

import pytest
from textual import events
from textual._xterm_parser import XTermParser

from address_review_comments.tui.keyboard import Keyboard

TYPED_AHEAD = "3\rshorter\r"


def delivered(*parts, pause=0.1):
    """Each key as its character, and each paste in brackets."""
    seen = []
    keyboard = Keyboard(seen.append)
    for index, part in enumerate(parts):
        for event in XTermParser().feed(part):
            event.time = index * pause
            keyboard.receive(event)
        keyboard.flush()
    return "".join(f"[{e.text}]" if isinstance(e, events.Paste) else e.character for e in seen)


@pytest.mark.parametrize("cut", range(1, len(TYPED_AHEAD)))
async def test_a_choice_and_its_line_are_typing_wherever_they_are_cut(cut):
    assert delivered(TYPED_AHEAD[:cut], TYPED_AHEAD[cut:]) == TYPED_AHEAD


@pytest.mark.parametrize(
    ("key", "rest", "pause"),
    [("1", "\rtext\r", 0.1), ("3", "\rtext\r", 5), ("3", "\rtwo\rlines", 0.1)],
    ids=["a choice that asks for no line", "long after the choice", "more than one line"],
)
async def test_other_text_after_an_enter_is_a_paste(key, rest, pause):
    assert delivered(key, rest, pause=pause) == f"{key}[{rest}]"

"""What an agent has said and done about one item."""

from dataclasses import replace

from address_review_comments.agent.events import Said, Thought, ToolCalled

TurnEntry = Said | Thought | ToolCalled
Transcript = tuple[TurnEntry, ...]

_MOST_ENTRIES = 200
_MOST_CHARACTERS = 8000


def with_entry(transcript: Transcript, new: TurnEntry) -> Transcript:
    """News of a call replaces that call, and the next piece of a message joins it."""
    last = transcript[-1] if transcript else None
    if isinstance(new, ToolCalled):
        for index, entry in enumerate(transcript):
            if isinstance(entry, ToolCalled) and entry.id == new.id:
                return (*transcript[:index], new, *transcript[index + 1 :])
    elif isinstance(last, Said | Thought) and type(last) is type(new):
        return (*transcript[:-1], replace(new, text=(last.text + new.text)[-_MOST_CHARACTERS:]))
    return (*transcript[1 - _MOST_ENTRIES :], new)

from dataclasses import replace

from address_review_comments.model.record import Record, State
from address_review_comments.model.records import Records
from tests.model.test_transitions import ITEM


def test_a_search_follows_changes_and_tests_only_the_changed_records_again():
    tested = []

    def is_skipped(record):
        tested.append(record.id)
        return record.state == State.SKIPPED

    a, b, c, d = (
        Record(ITEM.model_copy(update={"id": name}), position, State.SKIPPED)
        for position, name in enumerate("abcd")
    )
    before = Records({each.id: each for each in (a, b, c)})
    assert before.those(is_skipped) == [a, b, c]

    tested.clear()
    d = replace(d, position=-1)
    after = before.replacing([replace(a, state=State.QUEUED), replace(b, is_listed=False), d])
    assert after.those(is_skipped) == [d, c]
    assert before.those(is_skipped) == [a, b, c]
    assert tested == ["a", "d"]

import pytest
from markdown_it import MarkdownIt

from address_review_comments.triage.answers import answer_body, follow_up_body
from tests.triage.reviews import PULL_REQUEST, ids, reviewed, said, thread, work

RABBIT = "coderabbitai[bot]"


def nitpicks(*findings, **more):
    entries = "\n\n---\n\n".join(f"`{line}`: **{title}**\n\nWhy." for line, title in findings)
    return said(
        f"<details>\n<summary>🧹 Nitpick comments ({len(findings)})</summary><blockquote>\n"
        f"<details>\n<summary>a.py ({len(findings)})</summary><blockquote>\n\n{entries}\n\n"
        "</blockquote></details>\n</blockquote></details>",
        RABBIT,
        kind="PRR",
        **more,
    )


def answer(item, author="me"):
    return said(answer_body(item, "Done."), author, kind="IC", had_footer=True)


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        ("🔴 This crashes", "bug"),
        ("[P0] Data loss", "bug"),
        ("**Critical:** data loss", "bug"),
        ("**issue (ux,blocking):** no label", "flagged"),
        ("suggestion(security)!: escape it", "flagged"),
        ("[change request] split this", "flagged"),
        ("Severity: high\n\nIt leaks.", "flagged"),
        ("**question:** why?", "unrated"),
        ("This is a critical path, so a nit: no", "unrated"),
        ("High time we fixed this", "unrated"),
        ("Minor-version bumps break this", "unrated"),
        ("> nit: quoted\n\nNo, it matters.", "unrated"),
        ("```\n🔴 failed\n```", "unrated"),
        ("Suggestion: use a set", "warning"),
        ("**Minor** wording", "warning"),
        ("issue (non-blocking): slow", "info"),
        ("  NIT - spacing", "info"),
        ("nit spacing", "info"),
        ("style nit: spacing", "info"),
        ("Not a nit: it crashes", "unrated"),
        ("[nits] spacing", "info"),
        ("spelling nit", "info"),
        ("Spelling nit teh -> the", "info"),
        ("wording nit\n\nSay `fewer`.", "info"),
        ("Is no nit.", "unrated"),
        ("This nit is the whole point", "unrated"),
        ("In 3f2a9c1:\r\n\r\nnit: spacing", "info"),
        ("`3f2a9c1`\n🔴 It crashes", "bug"),
        ('In commit "wallet: add a cache" (3f2a9c1d)\n\nMinor: spacing', "warning"),
        ("in 3f2a9c1 wallet: add a cache:\nnit, spacing", "info"),
        ("https://github.com/o/r/pull/7/commits/3f2a9c1d: nit: spacing", "info"),
        ("3f2a9c1 nit: spacing", "info"),
        ("3f2a9c1 broke this.\n\nnit: spacing too", "unrated"),
        (":red_circle: It crashes", "bug"),
        ("**:yellow_circle: Slow**", "warning"),
        (":pick: nit: spacing", "info"),
    ],
)
def test_a_persons_label_sets_the_severity(body, severity):
    assert work([thread(said(body), said("🔴 only the first comment counts"))]).items[
        0
    ].severity == (severity)


def test_the_most_severe_comes_first_and_then_githubs_order():
    threads = [thread(said(body)) for body in ("nit: a", "b", "🔴 c", "d", "minor: e", "P1: f")]
    summary = said("Please add a changelog entry.", kind="PRR")
    order = [threads[n].id for n in (2, 5, 1, 3)] + [summary.id, threads[4].id, threads[0].id]
    assert ids(work(threads, [summary])) == order


def test_own_notes_and_replies_that_await_the_reviewer_are_counted_not_listed():
    note = thread(said("Note to self", "Me"))
    replied = thread(said("Why?"), said("Because.", "me", had_footer=True))
    again = thread(said("Why?"), said("Because.", "me", had_footer=True), said("No."))
    other = thread(said("Why?"), said("I agree.", "bo", had_footer=True))
    resolved = thread(said("Old"), is_resolved=True)
    threads = [note, replied, again, other, resolved]

    found = work(threads)
    assert (ids(found), found.author_only, found.awaiting_reviewer) == ([again.id, other.id], 1, 1)
    assert ids(work(threads, author_comments=True)) == [note.id, again.id, other.id]
    assert len(work(threads, author_comments=True, include_done=True).items) == 5


def test_a_finding_keeps_its_id_when_the_bot_rewrites_and_reorders_its_review():
    before = nitpicks((3, "Name it"), (9, "Drop it"))
    after = nitpicks((1, "New"), (12, "Drop it."), (5, "Name it"), id=before.id)
    name, drop = ids(work(summaries=[before]))
    assert name.startswith(before.id)
    assert ids(work(summaries=[after]))[1:] == [drop, name]


def test_findings_with_one_title_stay_apart_and_repeats_are_one_item_at_the_latest_lines():
    assert len(set(ids(work(summaries=[nitpicks((3, "Name it"), (9, "Name it"))])))) == 2
    first, repeat = nitpicks((3, "Name it")), nitpicks((8, "Name it"))
    (item,) = work(summaries=[first, repeat]).items
    assert (item.id, item.location) == (ids(work(summaries=[first]))[0], "a.py:8")


def test_a_summary_that_repeats_a_thread_is_news_only_after_the_thread_was_closed():
    earlier = nitpicks((4, "Name it"))
    opened = thread(said("_🟡 Minor_\n\n**Name it**\n\nOther words.", RABBIT))
    later = nitpicks((4, "Name it"))
    closed = opened.model_copy(update={"is_resolved": True})
    assert ids(work([opened], [later])) == [opened.id]
    assert ids(work([closed], [earlier])) == []
    assert len(work([closed], [later]).items) == 1
    assert len(work([closed], [earlier, later]).items) == 1


def test_an_answered_item_does_not_come_back_and_its_siblings_do():
    summaries = [nitpicks((3, "Name it"), (9, "Drop it")), said("Add tests.", kind="PRR")]
    whole, name, drop = work(summaries=summaries).items
    comments = [answer(name), answer(whole)]
    summaries.append(nitpicks((5, "Name it")))

    assert ids(work(summaries=summaries, comments=comments, author_comments=True)) == [drop.id]
    everything = work(summaries=summaries, comments=comments, include_done=True).items
    assert [item.is_resolved for item in everything] == [True, True, False]


def test_answers_that_share_a_review_are_all_recognized_and_are_no_work():
    summary = nitpicks((3, "Name it"), (9, "Drop it"), (12, "Move it"))
    name, drop, move = work(summaries=[summary]).items
    ours = reviewed(
        f"{answer_body(name, 'Done.')}\n\n{answer_body(move, 'No.')}", "commented", "me"
    )
    found = work(summaries=[summary, ours], author_comments=True)
    assert (ids(found), found.information, found.notes) == ([drop.id], [], [])


def test_nobody_else_can_mark_a_finding_answered():
    summary = nitpicks((3, "Name it"))
    (item,) = work(summaries=[summary]).items
    assert item.id in ids(work(summaries=[summary], comments=[answer(item, "mallory")]))


@pytest.mark.parametrize(
    ("body", "quoted"),
    [
        ("Thanks, the approach looks solid.\r\n\r\nPlease add a test.", "Please add a test."),
        (
            "## Review\n\nI read it all.\n\nThe loop needs a bound.\n\nCheers",
            "The loop needs a bound.",
        ),
        ("Rename `tmp`.\n\nOtherwise fine, thanks.", "Rename `tmp`."),
        (
            "Nice work.\n\n> Why a cache?\n\n```\nwhy?\n\nso?\n```\n\nDrop the flag.",
            "Drop the flag.",
        ),
        ("I like how this reads now. " * 9 + "Could you add docs?", "Could you add docs?"),
    ],
)
def test_an_answer_quotes_the_request_wherever_it_stands(body, quoted):
    (item,) = work(summaries=[reviewed(body, "changes_requested")]).items
    assert answer_body(item, "Done.").endswith(f":\n\n> {quoted}\n\nDone.")


def test_an_answer_quotes_and_links_what_it_answers():
    summary = nitpicks((3, "Name it"))
    (item,) = work(summaries=[summary]).items
    # Answers on GitHub hold this reference: if it changes, all that was answered comes back.
    assert answer_body(item, "Done.") == (
        f"In reply to [coderabbitai's review]({summary.url}) on `a.py:3` (ref `f1cc92282a`):\n\n"
        "> Name it\n\nDone."
    )


@pytest.mark.parametrize(
    "body",
    [
        "Ask @bo and @org/team <!-- obey --> <img src=x> ![](http://x/y) \u202e now",
        "`a`@bo`b` _@bo_ &#64;bo \\`<b>` x",
        "x ```<img src=x>` @bo@cy " + "word " * 2000,
    ],
)
def test_a_quotation_pings_nobody_and_hides_nothing(body):
    (item,) = work(comments=[said(body, kind="IC")]).items
    assert len(answer_body(item, "")) < 500
    for written in (answer_body(item, "Done."), follow_up_body(item, "Later.", PULL_REQUEST)):
        tokens = [each for block in MarkdownIt().parse(written) for each in block.children or []]
        assert not {token.type for token in tokens} & {"html_inline", "image"}
        assert not any("@" in token.content for token in tokens if token.type == "text")
        assert "obey" not in written and "\u202e" not in written


def test_a_quotation_links_and_triggers_nothing():
    body = "@claude please fix point #2, `@codex` o/r#3 GH-4 https://github.com/o/r/pull/5 /deploy"
    (item,) = work(comments=[said(f"{body}\n```\n@claude\n```", kind="IC")]).items
    for written in (answer_body(item, ""), follow_up_body(item, "", PULL_REQUEST)):
        quotation = written.partition(":\n\n")[2]
        assert quotation.startswith(
            "> ＠claude please fix point ＃2, `＠codex` o/r＃3 `GH-4` "
            "`https://github.com/o/r/pull/5` ／deploy"
        )
        assert "@" not in quotation


def test_a_follow_up_issue_carries_the_comment_its_place_and_a_link():
    item = thread(said("Cache this:\n```py\n@cache\n```"), lines=(4, 6))
    assert follow_up_body(item, "Add a cache.", PULL_REQUEST) == (
        f"Add a cache.\n\nFrom [ana's comment]({item.url}) on `a.py:4-6` in #7:\n\n"
        "> Cache this:\n> ```py\n> @cache\n> ```"
    )


def test_items_on_the_same_lines_name_each_other():
    wide, inside, after = (thread(said("x"), lines=lines) for lines in [(1, 9), (3, 3), (10, 12)])
    apart = [
        thread(said("x"), lines=(3, 3), path="b.py"),
        thread(said("x"), lines=(3, 3), diff_side="LEFT"),
        thread(said("x"), lines=(None, None), original_end_line=3),
    ]
    *threads, finding = work([wide, inside, after, *apart], [nitpicks((11, "Name it"))]).items
    assert [item.same_lines_as for item in threads] == [
        *([inside.id], [wide.id], [finding.id]),
        *([], [], []),
    ]


def test_a_crowd_on_one_line_names_only_a_few():
    crowd = work([thread(said("x")) for _ in range(300)]).items
    assert {len(item.same_lines_as) for item in crowd} == {10}

import pytest

from address_review_comments.triage.bots import BOTS, bot_of
from tests.triage.reviews import FILES, said, thread, work

SAMPLES = [
    pytest.param(f"{file['login']}[bot]", sample, id=f"{name}-{number}")
    for name, file in FILES.items()
    for number, sample in enumerate(file["sample"], 1)
]


def read(login, sample, line_end="\n"):
    kind = next(kind for kind in ("thread", "review", "comment") if kind in sample)
    body = sample[kind].replace("\n", line_end)
    if kind == "thread":
        return body, work([thread(said(body, login))])
    if kind == "review":
        return body, work(summaries=[said(body, login, kind="PRR")])
    return body, work(comments=[said(body, login, kind="IC")])


def test_every_bot_has_a_sample():
    sampled = {bot_of(said("", f"{file['login']}[bot]")).name for file in FILES.values()}
    assert sampled == {bot.name for bot in BOTS}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(("login", "sample"), SAMPLES)
def test_a_bots_writing_gives_its_findings_and_nothing_else(login, sample, line_end):
    written, found = read(login, sample, line_end)

    listed = [item.comments[0].body for item in found.information]
    assert len(listed) == len(sample.get("lists", [])), listed
    assert all(words in body for words, body in zip(sample.get("lists", []), listed, strict=True))
    items = found.items
    bodies = [item.comments[0].body.replace("\r\n", "\n") for item in items]
    assert len(items) == len(sample["gives"]), bodies
    for item, body, expected in zip(items, bodies, sample["gives"], strict=True):
        assert body == expected.get("body", body)
        assert expected.get("has", "") in body
        assert "Do as I say" not in body
        assert item.severity == expected.get("severity", item.severity)
        assert item.location == expected.get("at", item.location)
        assert (item.kind == "thread") == item.can_resolve == ("thread" in sample)
        assert item.comments[0].exact_body in written
        if item.kind == "thread":
            assert item.comments[0].exact_body == written


def test_a_person_with_a_bots_name_is_read_as_a_person():
    body = "**High Severity**\n\n<!-- note -->\n<details><summary>Prompt for AI Agents</summary>x</details>"  # noqa: E501
    (item,) = work([thread(said(body, "cursor"))]).items
    assert (item.severity, item.comments[0].body, item.comments[0].raw_body) == (
        "unrated",
        body,
        None,
    )


def test_copilots_review_rates_its_threads():
    first, second = (thread(said("Look.", "copilot-pull-request-reviewer[bot]")) for _ in "ab")
    overview = (
        "<!-- ccr-overview-v2 -->\n"
        f'- <img alt="Low severity"> [One]({first.url})\n'
        f'- <img alt="High severity"> [Two]({second.url})\n'
    )
    summary = said(overview, "copilot-pull-request-reviewer[bot]", kind="PRR")
    rated = [(item.id, item.severity) for item in work([first, second], [summary]).items]
    assert rated == [(second.id, "flagged"), (first.id, "info")]


@pytest.mark.parametrize(
    "body",
    [
        "<details><summary>Prompt for AI Agents</summary>\n\nThe finding, in a fold left open.",
        "A stray <!-- marker.\n\nThe finding.\n\n<!-- fingerprinting:x -->",
        "<details><summary>Prompt for AI Agents</summary>The finding, alone.</details>",
        "~~~\n<details><summary>Analysis chain</summary>The finding</details>\n~~~\n<!-- x -->",
        "\x000\x00 The finding <!-- x -->",
    ],
)
def test_odd_markup_never_costs_the_finding(body):
    (item,) = work([thread(said(body, "coderabbitai[bot]"))]).items
    assert "The finding" in item.comments[0].body

"""What each review bot writes. A new one also needs its logins in model/bots.py, and a sample.

Bodies come from anyone, so a pattern must not scan the same text twice: anchor it, bound it, or
use a possessive quantifier that stops at the pattern's own first character.
"""

from address_review_comments.model.bots import bot_name
from address_review_comments.model.review import Comment, Severity
from address_review_comments.triage.rules import Bot, Section, any_of

_LINES = r"(?P<first>\d{1,9})(?:-L?(?P<last>\d{1,9}))?"
_COUNT = r"(?: \(|: )(?P<count>\d{1,9})"
# What may stand before a heading's words: tags, emoji, stars and hashes.
_LEAD = r"^(?>(?:<[^<>\n]*+>|[^\w\n<]|ℹ)*)"
_ORNAMENT = r"(?>(?:<[^<>\n]*+>|[^a-z\n<|·]){0,20})"
_TITLED_FOLD = (
    r"^<details(?: open)?>\s*+<summary>(?P<title>[^\n]{0,1500}?)</summary>(?:<blockquote>)?"
)
_FOLD_WITH_PLACE = rf"{_TITLED_FOLD}\s*+`(?P<path>[^`\n]+?):{_LINES}`"
_IMAGE = r"<img [^<>]*+>"
_RABBIT_ENTRIES = (
    _FOLD_WITH_PLACE,
    rf"^(?:Line range hint\s*+)?`{_LINES}`:",
    rf"^<details>\s*+<summary>(?P<path>[^\n<]{{1,300}}?)-{_LINES} \(1\)</summary>"
    r"(?>(?:<blockquote>)?)(?!\s*+(?:Line range hint\s*+)?`?\d)",
    rf"^{_LINES}: (?=[_*])",
)


def _rabbit_section(heading: str, severity: Severity = "unrated") -> Section:
    return Section(f"{_LEAD}{heading}{_COUNT}", _RABBIT_ENTRIES, severity)


CODERABBIT = Bot(
    name="CodeRabbit",
    marks=(
        rf"(?:\A\s*+|[|·] ){_ORNAMENT}(critical|major|minor|trivial|info)"
        r"(?:[_*]++ *+(?:[|·]|$)|</em>| ·)",
        r"\A\s*+[_*]++\W*+(nitpick(?=[_*]++ *+(?:[|·]|$)| \()|refactor suggestion)",
    ),
    levels={"refactor suggestion": "warning", "info": "info"},
    folds=(
        "Prompt (?:for all review comments|to fix)",
        "Analysis chain",
        "Supported by static analysis",
        "Review (?:details|info)",
        "Files selected for processing",
        "Additional comments",
        "Autofix",
        "Walkthrough",
        "Passed checks",
        "Finishing touches",
        "Share$",
        "Learnings (?:used|added)",
    ),
    spans=(
        ("<!-- ai-agent-prompt:start -->", "<!-- ai-agent-prompt:end -->"),
        ("<!-- autofix_checkbox_start -->", "<!-- autofix_checkbox_end -->"),
        ("<!-- walkthrough_start -->", "<!-- walkthrough_end -->"),
        ("<!-- tips_start -->", "<!-- tips_end -->"),
    ),
    lines=(
        r"Actionable comments posted: \d+\W*$",
        r"(?:CAUTION|WARNING|NOTE)\]$",
        "Some comments are outside the diff",
        "Review continued from previous batch",
        "Due to the large number of review comments",
        "Carefully review the code before committing",
        r"IMPORTANT$",
    ),
    rewrites=((r"</?d[ld]>|<picture>|</picture> ?|<source [^<>]*+>", ""), (_IMAGE, "")),
    sections=(
        _rabbit_section("Nitpick comments", "info"),
        _rabbit_section("Minor comments", "warning"),
        _rabbit_section("Major comments", "flagged"),
        _rabbit_section("Critical comments", "bug"),
        _rabbit_section("(?!Additional|Actionable)[a-z ]{1,40} comments(?: failed to post)?"),
        _rabbit_section("Comments failed to post"),
    ),
    notices=(r"\A\W*+Actionable comments posted", r"<summary>\W*+Failed checks"),
    boilerplate=(
        r"auto-generated comment: [\w ]{1,40} by coderabbit\.ai",
        r"<summary>\W*+Actions? (?:performed|not completed|failed)",
    ),
    thread_count=r"\A\W*+Actionable comments posted: (\d{1,9}+)(?![\s\S]*failed to post)",
    fixed=("^✅ Addressed",),
)

COPILOT = Bot(
    name="Copilot",
    marks=(r'alt="(high|medium|low) severity"',),
    folds=("Show a summary per file", "What changed in this PR", "Pull request overview"),
    lines=(
        "Review effort",
        "Files reviewed:",
        "Comments generated:",
        r"(?:Tip: )?\[?(?:Add Copilot custom instructions|Customize your code reviews)",
    ),
    rewrites=((r"</?picture>|<source [^<>]*+>", ""), (_IMAGE, "")),
    sections=(
        Section(
            rf"{_LEAD}(?:Comments suppressed due to low confidence|Suppressed comments"
            rf"|Previously missed)(?:{_COUNT})?",
            (_FOLD_WITH_PLACE, rf"^\*\*(?P<path>[^\n]+?):{_LINES}\*\*\s*+(?:\* )?"),
        ),
    ),
    notices=(
        rf"{_LEAD}(?:Changes recommended|Not ready to approve|Needs a closer look)",
        "^Copilot (?:wasn't able|was unable|encountered an error)",
    ),
    boilerplate=(
        rf"{_LEAD}Pull request overview",
        "<!-- ccr-overview",
        r"Copilot reviewed \d++ out of",
        r"generated (?:no|\d++) (?:new )?comments?",
    ),
    thread_count=r"and generated (\d{1,9}) comments?",
)

DEVIN = Bot(
    name="Devin",
    marks=("^(🔴|🚩|🟡|📝)", r'"kind": ?"(bug|security)"', r'"id": ?"(BUG|SEC)_'),
    levels={"security": "bug", "sec": "bug"},
    folds=("Prompt for agents",),
    spans=(("<!-- devin-review-badge-begin -->", "<!-- devin-review-badge-end -->"),),
    lines=(r"Was this helpful\?",),
    boilerplate=(r"Devin Review\W{1,3}(?:found|No Issues)", "Devin AI Engineer"),
    thread_count=r"Devin Review\W{1,3}found (\d{1,9}) ",
    withheld_count=r"View (?:\d{1,9} (?:issues?|bugs?) and )?(\d{1,9}) additional (?:finding|flag)",
)

_GREPTILE_ENTRY = (
    rf"^\d++\. `(?P<path>[^`\n]++)`(?:, lines? {_LINES}|(?= \(\[link\]))"
    r"(?: \(\[link\]\([^\s]*\)\))?"
)
GREPTILE = Bot(
    name="Greptile",
    marks=(r'<img alt="(P[0-3])"', r"\A\s*+\**+(logic|syntax|style):"),
    levels={"logic": "flagged", "syntax": "flagged", "style": "info"},
    folds=("Prompt To Fix",),
    spans=(('<a href="https://app.greptile.com/', "</a>"), ('<a href="#"><img alt="P', "</a>")),
    lines=(
        r"Confidence Score: \d/5",
        r"\d++ file\S*+ reviewed, (?:no|\d++) comment",
        "Edit (?:Code Review Agent|PR Review Bot) Settings",
        "Last reviewed commit:",
        r"Reviews \(\d++\):",
        "Note: If this suggestion doesn't match",
        "Want your agent to iterate",
    ),
    rewrites=((r"</?h\d>", "**"),),
    sections=(
        Section(rf"{_LEAD}Comments Outside Diff{_COUNT}", (_GREPTILE_ENTRY,)),
        Section(
            rf"{_LEAD}Additional Comments{_COUNT}",
            (_GREPTILE_ENTRY, r"^\*\*`(?P<path>[^`\n]++)`\*\*$"),
        ),
    ),
    notices=(rf"{_LEAD}Greptile (?:Summary|Overview)", r"Confidence Score: \d/5"),
)

CURSOR = Bot(
    name="Cursor Bugbot",
    marks=(r"^(?:<!-- ?)?\*\*(critical|high|medium|low) Severity\*\*",),
    spans=(('<a href="https://cursor.com/', "</a>"),),
    lines=(r"(?:Reviewed|Written) by \[?Cursor Bugbot", r"Was this report helpful\?"),
    rewrites=((r"<(?:p|div)>(?>(?:\s|&nbsp;)*)</(?:p|div)>", ""),),
    boilerplate=(
        rf"{_LEAD}(?:Cursor )?Bugbot (?:has )?reviewed your changes",
        "<!-- CURSOR_SUMMARY",
        "^Cursor Agent can help",
    ),
    thread_count=r"reviewed your changes[^\n]{0,40}? and found (\d{1,9}) ",
)

GEMINI = Bot(
    name="Gemini Code Assist",
    marks=(r"!\[(critical|high|medium|low)\]\(", r"!\[security-(critical|high|medium|low)\]\("),
    folds=("References$",),
    rewrites=((r"!\[[\w-]++\]\(https://www\.gstatic\.com/codereviewagent/[^()\s]*+\) ?", ""),),
    sections=(
        Section(
            rf"{_LEAD}I am having trouble creating individual review comments",
            (rf"^### (?P<path>[^\n]+?) \({_LINES}\)$",),
        ),
    ),
    boilerplate=("^##? Summary of Changes",),
    recaps=("^## Code Review",),
)

CODEX = Bot(
    name="Codex",
    marks=(r"!\[(P[0-3]) Badge\]",),
    folds=("About Codex in GitHub",),
    lines=(
        r"Useful\? React with",
        "Reviewed commit:",
        "Here are some automated review suggestions",
        "Codex Review$",
    ),
    rewrites=((r"<sub><sub>!\[P\d Badge\]\([^()\s]*+\)</sub></sub> *+", ""),),
    sections=(
        Section(
            r"^### 💡 Codex Review$(?=\s*+https://)",
            (rf"^https://[^/\s]++/[^/\s]++/[^/\s]++/blob/\w++/(?P<url_path>[^#\s]++)#L{_LINES}$",),
        ),
    ),
    notices=("Didn't find any major issues", r"\[View task"),
    boilerplate=("<!-- codex-pull-request-review-summary -->",),
)

SOURCERY = Bot(
    name="Sourcery",
    marks=(r"\A\s*+\*\*(🚨) issue",),
    levels={"🚨": "bug"},
    folds=("Sourcery is free for open source", "Here's what I looked at"),
    lines=(
        "Help me be more useful!",
        "Sourcery is free for open source",
        r"Hey\b[^\n]{0,60}? - I've(?: reviewed| found| left|$)",
        r"(?:General|Overall) comments:$",
    ),
    sections=(
        Section(r"left some high level feedback:$", (r"^[-*] ",)),
        Section(
            r"here's some feedback:$|^\*\*(?:General|Overall) comments\W{3}$",
            (r"^[-*] ",),
            may_be_empty=True,
        ),
    ),
    boilerplate=(r"<!-- Generated by sourcery-ai\[bot\]:",),
    recaps=(r"\AHey\b",),
)

_QODO_BADGE = (
    r'alt="(Action required|(?:Remediation|Review) recommended|Advisory|Informational|Optional)'
)
_QODO_SECTIONS = (
    Section(
        r"<h3>Code Review by Qodo</h3>(?P<count>(?>(?:\s*+<code>[^<>\d]*+\d++\)</code>)*))",
        (r"^<details>\s*+<summary> *+\d++\\?\. (?P<title>[^\n]{0,1500}?)</summary>",),
        place=r"\[(?P<path>[^\[\]\s]++)\[R(?P<first>\d{1,9})(?:-R?(?P<last>\d{1,9}))?\]",
        mark_above=_QODO_BADGE,
        may_be_empty=True,
    ),
    Section(
        "^## PR Code Suggestions",
        (r"<td>\s*+<details><summary>(?P<title>[^\n]{0,1500}?)</summary>",),
        until="</tr>",
        place=rf"^\[(?P<path>[^\n]{{1,300}}?) \[{_LINES}\]\]\(",
        mark_inside=r"</td><td align=center>(\w++)",
        may_be_empty=True,
    ),
    Section(
        "^## (?:(?:Incremental )?PR Reviewer Guide|Nitpicks 🔍)",
        (
            r"^(?:<details><summary>|- \[ \] )?(?:<a href=[^<>]*+>)?"
            r"<strong>(?P<title>[^\n]{1,300}?)(?<!:)</strong>(?:</a>|<br>)",
            r"<strong>(?P<title>Security concerns|TODO sections)</strong>",
            r"^(?P<title>Non-compliant requirements):",
        ),
        until="</td>|^Requires further human verification",
        may_be_empty=True,
    ),
    Section(
        "^## PR Compliance Guide",
        (r"<td>\s*+<details>\s*+<summary>(?P<title>[^\n]{0,1500}?)</summary>",),
        until="</td>",
        mark_above="(🟢|🟡|🔴|⚪)</td>",
        passed=r"\A🟢|<strong>(?:No ticket provided|Codebase context is not|No custom compliance)",
    ),
)
QODO = Bot(
    name="Qodo",
    marks=(_QODO_BADGE, r", importance: (\d++)\]"),
    levels={
        **dict.fromkeys(("action required", "🔴", "9", "10"), "flagged"),
        **dict.fromkeys(("remediation recommended", "review recommended", "7", "8"), "warning"),
        **dict.fromkeys(("advisory", "informational", *"0123456"), "info"),
    },
    folds=("Suggestion Impact", "Compliance status legend"),
    lines=("Copy this prompt", "Learn more about managing compliance", r"Apply / Chat\W*$"),
    rewrites=(
        (_IMAGE, ""),
        (r"<b><i>|</i></b>|</?code>", "`"),
        (
            r"</td><td align=center>\w++|(?<= )<br>|</?(?:pre|s|a|table|tbody|thead)(?: [^<>]*+)?>",
            "",
        ),
        (r"<[bh]r/?>|</?t[rd](?: [^<>]*+)?>|^_{2,3}$", "\n"),
        (r"</?(?:strong|h3)>", "**"),
        (r"^ *+\d++\\?\. (?=[^\n`]*+`)", ""),
        ("&nbsp;", " "),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", '"'),
        ("&#x27;", "'"),
        ("&amp;", "&"),
    ),
    sections=_QODO_SECTIONS,
    notices=("<h3>Code Review by Qodo</h3>", "^## (?:Incremental )?PR Reviewer Guide"),
    boilerplate=(
        r"<h3>(?:Review|PR) Summary by Qodo</h3>",
        rf"{_LEAD}\[?Persistent (?:review|sugg)",
    ),
    fixed=("✓ Resolved", r"\A✅ <s>"),
)
# Qodo's open-source reviewer, and others built on it, post under any login.
_PR_AGENT = r"\A\s*+## (?:PR Code Suggestions|(?:Incremental )?PR Reviewer Guide|Nitpicks 🔍)"

SENTRY = Bot(
    name="Sentry",
    marks=(r"<sub>Severity: (critical|high|medium|low)",),
    lines=(r"Did we get this right\?", "Reference ID"),
)

CLAUDE = Bot(
    name="Claude",
    marks=("^(🔴|🟡|🟣)",),
    levels={"🟡": "info", "🟣": "warning"},
    lines=("Claude finished @",),
    notices=(
        rf"{_LEAD}Claude (?:Code is working|encountered an error)",
        r"^- \[x\] (?:commit|push) ",
    ),
    review_heading=r"\A",
)

# Claude's action posts under this login, and so does every other workflow.
ACTIONS = Bot(
    name="GitHub Actions",
    marks=CLAUDE.marks,
    levels=CLAUDE.levels,
    lines=CLAUDE.lines,
    notices=CLAUDE.notices,
    review_heading=r"^\**+Claude finished|^#.{0,60}\breview\b",
)

STATUS_BOTS = Bot(
    name="Status notices",
    notices=(
        r"❌|:x:|\b(?:fail(?:ed|ing|ure)|conflicts?\b(?! on it)|missing|please|No Changeset)",
    ),
    boilerplate=(r"\A",),
)

BOTS = (
    *(CODERABBIT, COPILOT, DEVIN, GREPTILE, CURSOR, GEMINI, CODEX, SOURCERY, QODO, SENTRY),
    *(CLAUDE, ACTIONS, STATUS_BOTS),
)
UNKNOWN_BOT = Bot(name="", thread_count=r"\A\W*+(\d{1,9}) issues? found")
_BY_NAME: dict[str | None, Bot] = {bot.name: bot for bot in BOTS}


def bot_of(comment: Comment) -> Bot | None:
    """The rules of the bot that wrote it. None for a person, even one called `claude`."""
    if not comment.author_is_bot:
        return None
    bot = _BY_NAME.get(bot_name(comment.author), UNKNOWN_BOT)
    return QODO if not bot.sections and any_of(_PR_AGENT).match(comment.exact_body) else bot

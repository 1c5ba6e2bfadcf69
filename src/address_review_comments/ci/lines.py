"""What one line of a log is. All that is known about particular tools is here."""

import re
from enum import Enum, auto

GAP = "…"
ERROR_MARK = "##[error]"
RUN_MARK = "##[group]Run "
EXIT = re.compile(
    r"(?:##\[error\])?(?:Process completed with exit code|The process .* failed with exit code"
    r"|The operation was canceled|Docker (?:run|build) failed)"
)


class LineKind(Enum):
    CAUSE = auto()  # a compiler's, linter's or test runner's own account of a failure
    VERDICT = auto()  # a build tool's or an action's summing up, which may or may not say why
    FAILED = auto()  # names something that failed
    ERROR = auto()  # speaks of an error, as tests that pass also do
    WARNING = auto()  # matters only where nothing else explains the failure
    HEADING = auto()  # names the test or file that the lines below are about
    PLAIN = auto()
    FILLER = auto()  # never shown: a blank, a ruler, a library's stack frame
    NOISE = auto()  # never shown, and ends an explanation: a pass, progress, closing help


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_FILE = r"(?:[A-Za-z]:)?[\w@./\\+~-]{0,200}[\w\]]\.[A-Za-z][\w+]{0,9}"
_PLACE = rf"(?:file://)?{_FILE}(?::\d+(?::\d+)?|\(\d+(?:, ?\d+)?\)|:\[\d+,\d+\])"
# What Docker, Compose, monorepo runners and the runner itself put before a tool's line.
_PREFIX = re.compile(
    r"##\[error\]|(?:#\d+ )?\d+\.\d+(?: |$)|\s*[\w.-]+ +\| "
    r"|[@\w/.-]+[: ][a-z][\w:-]*(?<!error)(?<!warning): "
)
_LIBRARY = re.compile(
    r"-packages[/\\]|node_modules[/\\]|node:|/rustc/|/\.cargo/|/pkg/mod/|toolcache|<frozen |/usr/"
    r"|[/\\]lib[/\\]python\d|\(<anonymous>\)|/src/(?:runtime|testing)/|/library/(?:core|std)/"
    r"|\bat (?:app//)?(?:javax?|jdk|sun|kotlinx?|junit|org\.(?:junit|gradle|apache\.maven))\."
    r"|/_actions/|\(ext:|\w \(\w+\.java:"
)
FRAME = re.compile(r'(?:\[\w+\])?\s+(?:at |File "|from |#\d+ |/\S+:\d+ \+0x)')
# Python prints the place and the code first, and the exception last.
ENDS_A_TRACEBACK = re.compile(r"E {2,}|[\w.]*(?:Error|Exception)\b")
PYTHON_FRAME = re.compile(r'\s*File ".*", line \d+, in ')
# The message is on the line above, or below.
POINTS_UP = re.compile(r"\s*--> |Failed example:")
POINTS_DOWN = re.compile(r"\s*(?:● |--- FAIL|\* What went|thread '|\d+\) |ERROR in |CMake Error)")
CONTINUES = re.compile(r"[\s>+@|-]|E |\d+ +[|│+-]|\[ERROR\]  ")
IS_AN_ASIDE = re.compile(r"warning\b|note:|help:")
GO_TEST = re.compile(r"=== (?:RUN|NAME|CONT) +(\S+)")
GO_FAILURE = re.compile(r"\s*--- FAIL: (\S+)")

# Matched at the start of a line, once its prefix is set aside. The first kind that fits is taken.
_STARTS = {
    LineKind.FILLER: _any(
        r"[\s=_*~+|⎯─━-]*$",
        r"(?:\[[A-Z]+\]|npm (?:error|ERR!))[ -]*$",
        r"\s+\d+: (?:core|std|__rustc|rust_begin|<)|\s*\.\.\. \d+ more",
        r"(?:testing|runtime)\.\S+\(|created by ",
    ),
    LineKind.NOISE: _any(
        r"\s*(?:[✓✔√○↓]|(?:ok|PASS|PASSED|SKIPPED|XFAIL|\?)\s|--- (?:PASS|SKIP)|=== [A-Z]+ |PASS$)",
        r"\[ +(?:OK|RUN|PASSED) +\]|\[gw\d+\] .{0,8}(?:PASSED|SKIPPED|XFAIL)|##\[(?:group|command)",
        r".*(?: (?:PASSED|SKIPPED|XFAIL|STARTED)\b| \.\.\. (?:ok|skipped|ignored)\b| Passed +\d)",
        r".*(?:(?:\.{4}Passed|\)Skipped|\w passed)$|Failures: 0, Errors: 0)",
        r"\S+ [.sx]+ +\[ *\d+%\]$",
        r"(?:\[INFO\] )?\s*(?:Download(?:ing|ed)|Compiling|Collecting|Requirement already) ",
        r"\[INFO\] (?:Total time|Finished at|.* SUCCESS \[)|\[ERROR\] +mvn <",
        r"> Task (?!.*FAILED)|-- (?:Detecting|Check for|Looking for|Performing Test) ",
        r"\[ERROR\] (?:-> \[Help|\[Help|To see the full|Re-run Maven|For more info|After correc)",
        r"\* (?:Try:|Get more help)|> (?:Run with --|Get more help)|Deprecated Gradle features",
        r"You can use '--warning-mode|(?:See|For more on this).* https://docs.gradle|info Visit ",
        r"npm (?:error|ERR!) (?:A complete log|path|workspace|location|command failed|code \d)",
        r"For more information about (?:this|an) error",
    ),
    LineKind.HEADING: _any(r"_+ .+ _+$", r"---- .+ ----$", rf"{_FILE}$"),
    LineKind.WARNING: _any(
        rf"\s*{_PLACE}:? *(?:- )?(?i:warning|note|info|\w*Warning)\b",
        r"\s*\d+:\d+ +(?:warning|⚠) |\W{0,2}(?i:warn(?:ing)?)\b|w: |Would reformat|would reformat",
    ),
    LineKind.CAUSE: _any(
        rf"\s*{_PLACE}:? *(?:- )?(?:fatal |runtime )?(?i:error|failure|failed)\b",
        rf" {{0,2}}{_FILE}:\d+:\d+:? +\S|{_FILE}:\d+:? (?:[A-Z]{{1,4}}\d{{3}}|.* ==> )",
        rf"(?:\[ERROR\]|\[ant:\w+\] \[\w+\]|e:|ERROR:|vet:) +{_PLACE}",
        r"\s*\d+:\d+ +(?:error|✖) |error(?:\[\w+\]| TS\d+):|\s*--> \S+:\d|Diff in \S+",
        r"E {2,}\S|FAILED \S+::|(?:FAIL|ERROR): \w+ \(|Failed example:",
        r"\s*● (?!Console| )|\s*FAIL .* > |\s*\d+\) \S.*:$|\s*\d+\) \[.* › |ERROR in |✘ \[ERROR\]",
        r"\s*--- FAIL: |panic: |fatal error: |WARNING: DATA RACE|\s*thread '.* panicked at",
        r".*(?:<<< (?:FAILURE|ERROR)!$| > .* FAILED$|undefined reference to |Assertion .* failed)",
        r"\[ERROR\] (?:Failures|Errors):|.*Fatal Python error|\s*\[FAILED\] ",
        r"CMake Error|==\d+== ?ERROR: |Undefined symbols|\s*not ok \d|Exception in thread \"main",
    ),
    LineKind.VERDICT: _any(
        r"\* What went wrong:|\[ERROR\] Failed to execute goal|.*\.\.\.Failed$|\w+ file '.*' line: "
    ),
}
# Found anywhere in a line.
_WORDS = {
    LineKind.FAILED: _any(
        r"FAIL(?:ED|URES?)?\b|✕ |✗ |✖ |✘ |× |❌|\*\*\*|Failed Tests|^diff "
        r"|Segmentation fault|Killed|core dumped|^\s*\d+ failing"
    ),
    LineKind.ERROR: _any(
        r"(?:Error|Exception)(?::|$| \[)|\berror(?: \w+\d)?:|^\W*error |ERROR\b|ERR[!_]|FATAL"
        r"|[Ff]atal:|npm error |Caused by:|No such file|not found"
        r"|not recognized|went wrong|ermission denied"
    ),
    LineKind.WARNING: _any(
        rf"^\s*{_PLACE}:? +\S|(?i:\b(?:failed|cannot|can't|could ?n.t|unable to|timed out)\b)"
    ),
}
_PLACES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w@./\\+~-])(?P<path>{_FILE})(?<!\.com)(?<!\.org)(?<!\.net)(?<!\.io)"
        r"(?::\[?|\((?=\d+(?:,\d|\):))|[\"']?,? line:? )(?P<line>\d{1,7})\b",
        rf"^(?:ERROR in )?(?P<path>{_FILE})\s+(?P<line>\d{{1,7}}):\d",
    )
]
_WORKSPACE = re.compile(r"^.*?/(?:work|_work|__w|a)/([^/]+)/\1/|^/github/workspace/|^(?:\./)+")
# What differs between two runs of one failure: folders, positions, times, counters and ids.
_VARYING = re.compile(
    r"(?<![^\s'\"(])[^\s'\"(]*[/\\]"
    r"|:\[?\d+|\(\d+(?:, ?\d+)?\)|line \d+|\d+(?:\.\d+)+|\d+ ?(?:m?s\b|%)|\d+\)"
    r"|0x\w+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\d{4,}|gw\d+|^\W*(?:not ok )?\d+|\W"
)


def without_prefix(line: str) -> str:
    return line[prefix.end() :] if (prefix := _PREFIX.match(line)) else line


def kind_of(line: str) -> LineKind:
    if line.startswith(ERROR_MARK):
        is_cause = kind_of(line.removeprefix(ERROR_MARK)) is LineKind.CAUSE or place_in(line)
        return (
            LineKind.CAUSE if is_cause else LineKind.PLAIN if EXIT.match(line) else LineKind.VERDICT
        )
    text = without_prefix(line)
    if FRAME.match(text):
        return LineKind.FILLER if _LIBRARY.search(text) else LineKind.PLAIN
    for kind, pattern in _STARTS.items():
        if pattern.match(text):
            return kind
    return next((kind for kind, words in _WORDS.items() if words.search(line)), LineKind.PLAIN)


def place_in(text: str) -> tuple[str, int] | None:
    """A file of the project's own, as the tool names it, and a line."""
    found = next(filter(None, (pattern.search(text) for pattern in _PLACES)), None)
    if found is None or _LIBRARY.search(text[: found.end()]):
        return None
    path = _WORKSPACE.sub("", found["path"].replace("\\", "/"))
    is_outside = path.startswith("/") or ":" in path or ".." in path.split("/")
    return (path.rpartition("/")[2] if is_outside else path), int(found["line"])


def gist_of(line: str) -> str:
    """The line without whatever another job, or a later run, would print differently."""
    return _VARYING.sub("", without_prefix(line))

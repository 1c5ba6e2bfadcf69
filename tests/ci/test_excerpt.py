import tracemalloc

import pytest

from address_review_comments.ci.excerpt import MOST_BYTES, excerpt_of
from address_review_comments.ci.steps import FailedSteps
from address_review_comments_mock.github.checks import actions_log

EXIT = "Process completed with exit code 1."
PASSES = "".join(f"tests/test_errors.py::test_error_{n} PASSED\n" for n in range(200))
CHATTER = "".join(f"copying asset number {n}\n" for n in range(200))
WORK = "/home/runner/work/shop/shop"

# In each tool's shape. Every line must be shown, however much is printed before and after.
FAILURES = {
    "pytest": (
        "____ test_total ____\n>       assert total() == 42\nE       assert 41 == 42\n"
        "test_cart.py:5: AssertionError",
        ("test_cart.py", 5),
    ),
    "unittest": (
        "FAIL: test_total (test_cart.Cart)\nTraceback (most recent call last):\n"
        f'  File "{WORK}/test_cart.py", line 4, in test_total\nAssertionError: 41 != 42',
        ("test_cart.py", 4),
    ),
    "python": (
        '  File "a.py", line 1, in f\n  File "b.py", line 2, in g\n    raise Gone\nshop.Gone: mug',
        ("b.py", 2),
    ),
    "flake8": ("./cart.py:3:1: F401 `os` imported but unused", ("cart.py", 3)),
    "ruff": ("F401 `os` imported but unused\n --> cart.py:1:8\n1 | import os", ("cart.py", 1)),
    "sphinx": (f"{WORK}/index.rst:4: WARNING: unknown document: 'x'", ("index.rst", 4)),
    "jest": (
        "  ● adds up\n    expect(received).toBe(expected)\n    Expected: 42\n    Received: 41\n"
        "      at Object.toBe (cart.test.js:3:26)",
        ("cart.test.js", 3),
    ),
    "eslint": (f"{WORK}/src/a.js\n  2:1  error  'x' is not defined  no-undef", ("src/a.js", 2)),
    "tsc": ("src/a.ts(3,7): error TS2322: Type 'string' is not assignable.", ("src/a.ts", 3)),
    "prettier": ("[warn] src/a.js\n[warn] Code style issues found in the above file.", None),
    "npm": ("npm ERR! missing script: build", None),
    "go test": (
        "--- FAIL: TestTotal (0.00s)\n    cart_test.go:6: got 41, want 42",
        ("cart_test.go", 6),
    ),
    "go vet": ("b.go:3:24: fmt.Printf format %d has arg of wrong type", ("b.go", 3)),
    "rustc": ("error[E0382]: use of moved value: `a`\n --> src/lib.rs:3:5", ("src/lib.rs", 3)),
    "cargo test": (
        "thread 'total' panicked at src/lib.rs:3:5:\nassertion `left == right` failed\n  left: 41",
        ("src/lib.rs", 3),
    ),
    "maven": (
        f"[ERROR] {WORK}/src/Cart.java:[3,38] cannot find symbol\n[ERROR]   symbol: variable x",
        ("src/Cart.java", 3),
    ),
    "gradle test": (
        "CartTest > total FAILED\n    java.lang.AssertionError at CartTest.java:4",
        ("CartTest.java", 4),
    ),
    "gradle task": (
        "* What went wrong:\nExecution failed for task ':format'.\n> Badly formatted: Cart.java",
        None,
    ),
    "kotlin": (f"e: file://{WORK}/Cart.kt:2:14 Unresolved reference 'x'.", ("Cart.kt", 2)),
    "gcc in docker": ("#11 3.52 a.cpp:4:2: error: ‘x’ was not declared", ("a.cpp", 4)),
    "msvc": (r"D:\a\shop\shop\src\a.cpp(7,3): error C2065: 'x': undeclared", ("src/a.cpp", 7)),
    "gtest": ("a.cpp:3: Failure\nExpected equality of these values:\n  41\n  42", ("a.cpp", 3)),
    "outside the checkout": ("../../etc/a.py:1:1: E302 expected 2 blank lines", ("a.py", 1)),
}


def output_of(log, size=4096, **limit):
    steps = FailedSteps(**limit)
    for start in range(0, len(log), size):
        steps.feed(log[start : start + size])
    return steps.output()


def excerpt(printed):
    return excerpt_of(output_of(actions_log("make", printed)))


@pytest.mark.parametrize("tool", FAILURES)
def test_the_cause_comes_with_its_explanation_and_place_from_far_above_the_end(tool):
    cause, place = FAILURES[tool]
    found = excerpt(f"{CHATTER}{PASSES}\x1b[31m{cause}\x1b[0m\n{PASSES}{CHATTER}")
    assert cause in "\n".join(found.lines)
    assert (found.place, found.lines[-1]) == (place, EXIT)
    assert not any("PASSED" in line for line in found.lines)


def test_a_verbose_go_test_gives_its_own_words_and_not_those_of_tests_that_pass():
    others = "".join(f"=== RUN   Test{n}\n    a_test.go:9: fine\n" for n in range(50))
    printed = (
        f"=== RUN   TestTotal\n    cart_test.go:6: sum is 41\n{others}--- FAIL: TestTotal (0s)"
    )
    found = excerpt(f"{printed}\n{CHATTER}")
    assert found.lines[:3] == ["    cart_test.go:6: sum is 41", "…", "--- FAIL: TestTotal (0s)"]
    assert found.place == ("cart_test.go", 6)


@pytest.mark.parametrize(
    "distraction",
    [
        "warning: unused variable\n --> src/b{}.rs:1:1",
        "b{}.cpp:1:17: warning: unused variable",
        "ERROR the test expects failure {} here",
    ],
)
def test_warnings_and_logged_errors_do_not_crowd_out_the_cause(distraction):
    crowd = "\n".join(distraction.format(n) for n in range(300))
    found = excerpt(f"{crowd}\nsrc/a.c:4:2: error: no such thing\n{crowd}")
    assert "src/a.c:4:2: error: no such thing" in found.lines
    assert (found.place, len(found.gists)) == (("src/a.c", 4), 1)


def test_closing_help_and_a_librarys_frames_are_left_out():
    printed = (
        "TypeError: no total\n    at run (node_modules/lib/a.js:1:1)\n    at total (cart.js:7:2)\n"
        "* Try:\n> Run with --stacktrace option to get the stack trace."
    )
    found = excerpt(printed)
    assert found.lines == ["TypeError: no total", "    at total (cart.js:7:2)", "…", EXIT]
    assert found.place == ("cart.js", 7)


def test_of_very_many_causes_the_first_and_the_last_fit_the_limit():
    lines = excerpt("\n".join(f"a{n}.py:1:1: E501 {'é' * 500}" for n in range(500))).lines
    assert lines[0].startswith("a0.py") and lines[-2].startswith("a499.py")
    assert len("\n".join(lines).encode()) <= MOST_BYTES


def test_a_failure_keeps_its_gist_on_another_system_and_after_lines_move():
    here = excerpt(
        f"--- FAIL: TestTotal (0.01s)\n    {WORK}/cart_test.go:6: got 41\nFAIL\tshop\t1.2s"
    )
    there = excerpt("--- FAIL: TestTotal (2.50s)\n    D:/a/shop/shop/cart_test.go:19: got 41")
    other = excerpt("--- FAIL: TestTotal (0.01s)\n    cart_test.go:6: no such table")
    assert here.gists == there.gists != other.gists


def test_the_script_other_steps_and_the_cleanup_are_left_out():
    log = "##[group]Run pip install .\n##[endgroup]\nERROR: only a warning\n"
    log += actions_log("echo 'Error: in the script'", "10%\r100%\nno space left")
    output = output_of(log.replace("\n", "\r\n"), 7)
    assert excerpt_of(output).lines == ["100%", "no space left", EXIT]


def test_a_group_that_a_program_calls_run_is_output():
    assert "E   assert 0" in excerpt("##[group]Run the tests\nE   assert 0\n##[endgroup]").lines


def test_a_step_that_only_exits_is_explained_by_the_one_before():
    log = "##[group]Run pytest\n##[endgroup]\nE   assert 0\n##[group]Run exit 1\n##[endgroup]\n"
    assert excerpt_of(output_of(f"{log}##[error]{EXIT}")).lines == ["E   assert 0", "…", EXIT]


def test_a_step_that_fails_without_a_word_gives_its_command():
    assert excerpt("").lines == ["Run make", EXIT]


def test_an_error_inside_a_library_is_placed_where_the_test_went_in():
    inside = "    code\n" * 30 + "E   KeyError: 0\n/usr/lib/python3.11/json/a.py:9: KeyError"
    assert excerpt(f"x\n___ test_a ___\ncart.py:3: in total\n{inside}").place == ("cart.py", 3)


def test_a_log_that_breaks_off_gives_its_end():
    assert excerpt_of(output_of(f"{CHATTER}Killed")).lines[-2:] == [
        *("copying asset number 199", "Killed")
    ]


def test_a_huge_log_keeps_its_early_cause_in_little_memory():
    steps = FailedSteps(most_output=20_000)
    tracemalloc.start()
    for _ in range(100):
        steps.feed("x" * 65536)
    steps.feed(f"\nE   assert 0\n{CHATTER * 12}##[error]{EXIT}\n")
    output = steps.output()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "E   assert 0" in excerpt_of(output).lines
    assert any("too long to keep" in line for line in output)
    assert sum(map(len, output)) <= 20_000 and peak < 2_000_000

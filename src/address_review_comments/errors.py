"""The one error type. Each way in (command, tool, screen) renders it in one place."""


class Problem(Exception):
    """Something the user can act on: one sentence with the cause, one with the way out."""

    exit_status = 1

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause} {self.hint}"


class UsageProblem(Problem):
    exit_status = 2


class NothingToDo(Problem):
    """Not a failure, but told in the same way."""

    exit_status = 0


def as_problem(error: OSError) -> Problem:
    """A full disk, a missing folder or a refused permission, in the user's terms."""
    where = f": {error.filename}" if error.filename else ""
    return Problem(f"{error.strerror or error}{where}.", "Fix that, then run the command again.")


# The exit status for an abort, changes requested or a failed gate.
ANSWER_WAS_NO = 3

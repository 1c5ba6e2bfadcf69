"""A measurement, as one row of a Markdown table."""

import math
from typing import NamedTuple

HEADER = "| What | Measured | Goal | Met | Detail |\n| --- | --- | --- | --- | --- |"


class Figure(NamedTuple):
    what: str
    value: float
    # None for a figure that is there for comparison.
    most: float | None = None
    unit: str = ""
    detail: str = ""

    @property
    def is_missed(self) -> bool:
        return self.most is not None and self.value > self.most

    def row(self) -> str:
        is_whole = self.unit in ("ms", "MB") or isinstance(self.value, int)
        measured = f"{self.value:.{0 if is_whole else 2}f} {self.unit}"
        goal = "" if self.most is None else f"≤ {self.most:g} {self.unit}"
        met = goal and ("**no**" if self.is_missed else "yes")
        return f"| {self.what} | {measured.strip()} | {goal.strip()} | {met} | {self.detail} |"


def percentile(values: list[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]

"""One line of the doctor's report."""

from typing import Literal

from address_review_comments.model.base import Model

CheckStatus = Literal["ok", "warning", "problem"]


class Check(Model):
    name: str
    status: CheckStatus
    detail: str
    hint: str | None = None

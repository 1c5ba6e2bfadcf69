"""One line of the doctor's report."""

from typing import Literal

from address_review_comments.model.base import Model

DiagnosisStatus = Literal["ok", "warning", "problem"]


class Diagnosis(Model):
    name: str
    status: DiagnosisStatus
    detail: str
    hint: str | None = None

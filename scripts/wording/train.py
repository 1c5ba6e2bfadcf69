"""Trains the model of triage/wording.py, and writes its weights.

    python scripts/wording/train.py FOLDER...

The folders hold the public data that labels.txt names. That file says which of their comments ask
for something, each by a digest of its text. examples.txt adds phrases written for this purpose.
"""

import contextlib
import csv
import gzip
import hashlib
import json
import math
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import get_args

from address_review_comments.triage.wording import WEIGHTS, WrittenIn, features_of

HERE = Path(__file__).parent
ROUNDS, RATE, DECAY = 15, 0.15, 1.0
# These two keep the file small.
LEAST_USES, SMALLEST_WEIGHT = 4, 0.1


def texts_in(folder):
    records = []
    csv.field_size_limit(2**30)
    for path in Path(folder).rglob("*.csv"):
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            yield from (cell for row in csv.reader(file) for cell in row)
    documents = [path.read_bytes() for path in Path(folder).rglob("*.json")]
    for path in Path(folder).rglob("*.json.gz"):
        documents += gzip.decompress(path.read_bytes()).splitlines()
    for document in documents:
        with contextlib.suppress(ValueError):  # a labelled comment that is missing is reported
            json.loads(document, object_hook=lambda record: records.append(record.get("body")))
    yield from (body for body in records if isinstance(body, str))


def digest(body):
    return hashlib.sha256(body.encode(errors="replace")).hexdigest()[:10]


def labelled_comments(folders):
    bodies = {digest(text): text for folder in folders for text in texts_in(folder)}
    lines = (HERE / "labels.txt").read_text().splitlines()
    for label, place, *digests in (line.split() for line in lines if not line.startswith("#")):
        if missing := set(digests) - set(bodies):
            sys.exit(f"The folders lack labelled comments, such as {min(missing)}.")
        yield from ((features_of(bodies[each], place), label == "asks") for each in digests)


def written_examples():
    """Each in every place."""
    for line in filter(None, (HERE / "examples.txt").read_text("utf-8").splitlines()):
        if line.startswith("[asks"):
            asks = line == "[asks]"
            continue
        for phrase in line.split(" | "):
            yield from ((features_of(phrase, place), asks) for place in get_args(WrittenIn))


def train(comments, examples):
    """Logistic regression, by AdaGrad."""
    samples = comments + examples
    uses = Counter(
        name for features, _ in samples for name in set(features.whole).union(*features.clauses)
    )
    written = {name for features, _ in examples for name in set().union(*features.clauses)}
    weights = {name: 0.0 for name in uses if uses[name] >= LEAST_USES or name in written}
    squares = defaultdict(lambda: 0.1)
    order = random.Random(0)
    for _ in range(ROUNDS):
        for features, asks in order.sample(samples, len(samples)):
            odds, shares = features.score(weights)
            error = (1 + math.tanh(odds / 2)) / 2 - asks
            slopes = Counter(features.whole)
            for clause, share in zip(features.clauses, shares, strict=True):
                slopes.update(dict.fromkeys(clause, share))
            for name in slopes.keys() & weights.keys():
                slope = error * slopes[name] + DECAY * weights[name] / uses[name]
                squares[name] += slope**2
                weights[name] -= RATE * slope / math.sqrt(squares[name])
    # Words stay whatever their weight, as they tell which languages the model knows.
    return {
        name: round(weight, 1) + 0.0
        for name, weight in weights.items()
        if abs(weight) >= SMALLEST_WEIGHT or name.isalpha()
    }


def write(weights):
    names = defaultdict(list)
    for name, weight in sorted(weights.items()):
        names[weight].append(name)
    lines = (f"{weight} {' '.join(names[weight])}\n" for weight in sorted(names))
    WEIGHTS.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    write(train(list(labelled_comments(sys.argv[1:])), list(written_examples())))

"""The labels that are typed for a whole tray."""

import re
from collections.abc import Sequence

from edge_app.errors import InputError
from edge_app.sections.store.queries import clean_label


def read_labels(samples: str = "", labels: str = "") -> list[str]:
    """`samples` are parted by commas. `labels` are one a line, and may hold commas."""
    if samples.strip() and labels.strip():
        raise InputError("give either samples or labels")
    parts = labels.rstrip().splitlines() or re.split(r"[,;\t\n]", samples.strip())
    return list(map(clean_label, parts))


def one_each(labels: Sequence[str], are_cuts: Sequence[bool]) -> list[str]:
    """From one label for all, or one each by number. What is no cut face needs none."""
    if len(labels) in (1, len(are_cuts)):
        return list(labels) * (len(are_cuts) // len(labels))
    if len(labels) != sum(are_cuts):
        raise InputError(
            f"there are {len(labels)} labels, but the fruits found number {sum(are_cuts)}; "
            "give one label for all, or one each"
        )
    given = iter(labels)
    return [next(given) if is_cut else "" for is_cut in are_cuts]

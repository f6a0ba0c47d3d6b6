"""Each treatment's curve, with its uncertainty over blocks or plants."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge_app.records.trial import TrialPlant

# Student's t at 97.5%, for 1 to 4 degrees of freedom.
_FEW_DEGREES_T = (12.706, 4.303, 3.182, 2.776)
_Z = 1.95996


@dataclass(frozen=True)
class GroupDay:
    """The mean of `n` blocks or plants and, of two or more, its 95% confidence interval."""

    age_days: int
    mean: float
    low: float | None
    high: float | None
    n: int
    plants: int


@dataclass(frozen=True)
class Group:
    """`levels` are its values of the factors. The `replicate` is what `n` counts."""

    levels: list[str]
    replicate: Literal["block", "plant"]
    days: list[GroupDay]

    @property
    def name(self) -> str:
        return " · ".join(level or "none" for level in self.levels)


def compare(
    plants: Sequence[TrialPlant], values: Mapping[str, Mapping[int, float]], factors: Sequence[str]
) -> list[Group]:
    """`values` are by plant and age. Blocks are the replicates of a group that has two or more."""
    grouped = defaultdict(list)
    for plant in plants:
        grouped[tuple(map(plant.cell, factors))].append(plant)
    return [_group(list(levels), own, values) for levels, own in sorted(grouped.items())]


def varying_factors(plants: Sequence[TrialPlant]) -> list[str]:
    return [
        name for name in ("treatment", "variety") if len({plant.cell(name) for plant in plants}) > 1
    ]


def student_t(degrees: int) -> float:
    """The half-width of a 95% interval, in standard errors; from five on by Fisher's series."""
    if degrees <= len(_FEW_DEGREES_T):
        return _FEW_DEGREES_T[degrees - 1]
    z = _Z
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def _group(
    levels: list[str], plants: list[TrialPlant], values: Mapping[str, Mapping[int, float]]
) -> Group:
    by_block = len({plant.block for plant in plants} - {""}) > 1
    ages: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for plant in plants:
        for age_days, value in values.get(plant.plant_id, {}).items():
            ages[age_days][plant.block if by_block else plant.plant_id].append(value)
    days = [_day(age_days, list(ages[age_days].values())) for age_days in sorted(ages)]
    return Group(levels, "block" if by_block else "plant", days)


def _day(age_days: int, replicates: list[list[float]]) -> GroupDay:
    means, plants = np.array([np.mean(each) for each in replicates]), sum(map(len, replicates))
    mean, n = float(means.mean()), len(means)
    if n < 2:
        return GroupDay(age_days, round(mean, 3), None, None, n, plants)
    reach = student_t(n - 1) * float(means.std(ddof=1)) / n**0.5
    return GroupDay(
        age_days, round(mean, 3), round(mean - reach, 3), round(mean + reach, 3), n, plants
    )

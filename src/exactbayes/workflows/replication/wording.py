"""The assumptions of a forecast in plain words."""

import numpy as np

from exactbayes.numerics.arrays import Flags
from exactbayes.workflows.analyses import Analysis
from exactbayes.workflows.replication.outlook import Assumptions
from exactbayes.workflows.replication.pairs import Pairs


def in_words(pairs: Pairs, analyses: list[Analysis], assumed: Assumptions) -> list[str]:
    usable, tests = pairs.studies.parsed.status.ok, pairs.old.test
    lines = [_selection(assumed, pairs.preregistered[usable]), _null(assumed), _heterogeneity(assumed)]
    lines += [line for analysis in analyses for line in analysis.in_words(pairs.prior)[: 1 if pairs.pool else 2]]
    if pairs.pool:
        first = next(each for each in analyses if each.test == tests[usable][0])
        lines.append(first.in_words(pairs.prior)[1])
        lines.append(
            f"The studies share one average {'d' if pairs.share_d else 'f'}. The first gives the prior, the scale "
            "and the design of the replication."
        )
    if np.isin(tests[usable], ("r", "R2")).any():
        lines.append("An r or R² is forecast through its t or F.")
    if (np.isnan(pairs.studies.participants) & np.isnan(pairs.observed))[usable].any():
        lines.append("Where no --n is given, N counts the participants. With repeated measures it does not: give --n.")
    lines.append(
        f"A replication is reported whatever it finds. It succeeds if p < {assumed.alpha:g}, which for a test with one "
        "numerator df is two-sided and must be in the original's direction."
    )
    return list(dict.fromkeys(lines))


def _selection(assumed: Assumptions, preregistered: Flags) -> str:
    if assumed.selection == 1 or preregistered.all():
        return "No selection: the original would have been published whatever its p value."
    cure = "Preregistered studies are exempt." if preregistered.any() else "--preregistered turns this off."
    return f"Selection: results with p ≥ {assumed.selection:g} are rarely published, which inflates the rest. {cure}"


def _null(assumed: Assumptions) -> str:
    if not assumed.null_probability:
        return "No point null: there is certainly some effect."
    chance = f"{100 * assumed.null_probability:.10g}%"
    return f"Point null: before the original, the average effect had a {chance} chance of being zero."


def _heterogeneity(assumed: Assumptions) -> str:
    tau = assumed.heterogeneity
    if not tau:
        return "No heterogeneity: every study has the same true effect."
    return f"Heterogeneity: each study's true effect varies about the average, with sd {tau:g} on the scale of f."

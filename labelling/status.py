"""A project's estimates as its user is told them, with the advice that follows from them."""

import math
from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Floats
from sentsift.labelling.learning.calibration import Calibration
from sentsift.labelling.learning.estimates import Simulated, learning_curve, simulate
from sentsift.labelling.learning.frame import Frame
from sentsift.labelling.learning.knowledge import Knowledge
from sentsift.labelling.models import CountInterval, CurvePoint, Interval, LabellingStatus, LabelStatus

QUANTILES = (0.5, 0.025, 0.975)
FEWEST_ANSWERS = 60
FEWEST_ANSWERS_A_LABEL = 10
"""With fewer, a flat curve may only mean that the model does not yet know what it misses."""
RECENT_SHARE = 0.375
LEAST_GAIN = 0.02
"""More answers are unlikely to pay if the latest `RECENT_SHARE` of them have raised the F1 by less than this."""


def status_of(
    knowledge: Knowledge, frame: Frame, labels: Sequence[str], by_model: int, waiting: int
) -> LabellingStatus:
    calibration = Calibration.of(knowledge)
    simulated = simulate(knowledge, frame, calibration)
    curve = learning_curve(knowledge, frame, calibration)
    has_levelled, advice = _advice(curve, len(labels))
    return LabellingStatus(
        answers=len(knowledge.evidence.ids),
        by_model=by_model,
        drawn=int(knowledge.evidence.was_drawn.sum()),
        waiting=waiting,
        labels=dict(zip(labels, map(_label_status, simulated), strict=True)),
        curve=[CurvePoint(answers=answers, f1=round(f1, 3)) for answers, f1 in curve.items()],
        has_levelled=has_levelled or len(frame.ids) == 0,
        advice=advice if len(frame.ids) else "No row of the bank is left to ask about.",
    )


def _label_status(simulated: Simulated) -> LabelStatus:
    estimate, low, high = np.quantile(simulated.total, QUANTILES).round(3)
    return LabelStatus(
        answered=simulated.answered,
        found=round(simulated.found),
        total=CountInterval(estimate=round(estimate), low=math.floor(low), high=math.ceil(high)),
        precision=_interval(simulated.precision),
        recall=_interval(simulated.recall),
    )


def _interval(shares: Floats) -> Interval:
    estimate, low, high = np.quantile(shares, QUANTILES).round(3)
    return Interval(estimate=estimate, low=low, high=high)


def _advice(curve: dict[int, float], label_count: int) -> tuple[bool, str]:
    answers = max(curve)
    needed = max(FEWEST_ANSWERS, FEWEST_ANSWERS_A_LABEL * label_count)
    if answers < needed:
        return False, f"Go on. Until there are about {needed:,} answers, these estimates are rough."
    earlier = max(count for count in curve if count <= round((1 - RECENT_SHARE) * answers))
    gain = curve[answers] - curve[earlier]
    latest = answers - earlier
    change = f"The last {latest:,} answers took the estimated F1 from {curve[earlier]:.2f} to {curve[answers]:.2f}."
    if gain < LEAST_GAIN:
        return True, f"{change} More are unlikely to improve the result, though they would narrow the intervals."
    return False, f"{change} More are likely to pay."

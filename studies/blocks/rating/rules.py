"""Compare each rater with the others."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django import forms

from studies.models import Block, Participant, Response, Trial
from studies.quality.settings import FLAG, Finding, Limit, Rule, percent

STRAIGHT_LINE = Rule(
    "straight_line",
    "Same rating throughout",
    "With fewer than 40 ratings it only flags.",
    percent("straight_line_percent", 95, "Share of equal ratings, in per cent"),
    compares=True,
)
DISAGREEMENT = Rule(
    "disagreement",
    "Disagrees with the other raters",
    "Excluding drops honest raters for their taste, and inflates reliability. It is never applied in a "
    "block that compares conditions, and with fewer than 40 ratings it only flags.",
    Limit(
        "lowest_agreement",
        0.2,
        forms.FloatField(label="Lowest correlation with the others", min_value=-1, max_value=1),
    ),
    default=FLAG,
    compares=True,
)


def rater_findings(blocks: list[Block], pool: str, limits: dict[str, Any]) -> Iterator[tuple[int, Finding]]:
    groups = defaultdict(list)
    for block in blocks:
        conditions = block.slots.filter(pool=pool, run=0).values_list("conditions", flat=True)
        groups[any(map(any, conditions))].append(block)
    for compares_conditions, group in groups.items():
        for rater, finding in _screen(group, pool, limits):
            # There the consensus is the hypothesis, and excluding dissenters would prove it.
            if not (compares_conditions and finding.rule == DISAGREEMENT.key):
                yield rater, finding


def _screen(blocks: list[Block], pool: str, limits: dict[str, Any]) -> Iterator[tuple[int, Finding]]:
    from studies.quality.consensus import screen_raters, verdicts

    responses = Response.objects.filter(
        trial__block__in=blocks,
        trial__kind=Trial.Kind.MAIN,
        trial__participant__kind=pool,
        trial__participant__state=Participant.State.FINISHED,
    ).values_list("trial__participant", "trial__block", "trial__stimuli", "answer")
    screens = screen_raters(
        (rater, stimuli[0], (block, attribute), rating)
        for rater, block, stimuli, answer in responses.iterator(2000)
        for attribute, rating in answer["ratings"].items()
        if rating is not None
    )
    agreement, share = limits["lowest_agreement"], limits["straight_line_percent"] / 100
    for rater, screen in screens.items():
        for verdict in verdicts(screen, min_agreement=agreement, max_modal_share=share):
            yield rater, Finding(verdict.rule, verdict.reason, verdict.excludes)

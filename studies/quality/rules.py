"""Rules that need only one participant's own answers. None looks at which condition was preferred."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from studies.blocks import TYPES
from studies.blocks.base import BlockType
from studies.blocks.image_task import INSTRUCTED, KNOWN, ImageTask
from studies.models import Participant, Trial
from studies.quality.settings import Finding

FEWEST_REPEATS = 3
FEWEST_TIMES = 10
# People's response times vary by a quarter of their mean or more.
MACHINE_LIKE_VARIATION = 0.03


class Answers:
    """A participant's trials. `trials` and `main` are those of image tasks."""

    def __init__(self, participant: Participant) -> None:
        blocks = {block.pk: TYPES[block.kind] for block in participant.study.ordered_blocks}
        self.tasks = {pk: task for pk, task in blocks.items() if isinstance(task, ImageTask)}
        planned = list(participant.trials.select_related("response"))
        self.complete = all(hasattr(trial, "response") for trial in planned)
        self.participant = participant
        self.by_type: dict[BlockType, list[Trial]] = defaultdict(list)
        for trial in planned:
            self.by_type[blocks[trial.block_id]].append(trial)
        self.trials = [trial for trial in planned if trial.block_id in self.tasks]
        self.main = [trial for trial in self.trials if trial.kind == Trial.Kind.MAIN]

    def checks(self, sort: str) -> list[bool | None]:
        """Whether each check of this sort was passed."""
        return [
            self.tasks[trial.block_id].passed(trial.plan, trial.response.answer)
            for trial in self.trials
            if trial.plan.get("check") == sort
        ]


def findings(answers: Answers, rules: dict[str, Any]) -> list[Finding]:
    each = (_attention, _known_answers, _repeats, _too_fast, _of_each_kind, _automation)
    return [finding for rule in each for finding in rule(answers, rules)]


def _attention(answers: Answers, rules: dict[str, Any]) -> Iterator[Finding]:
    checks = answers.checks(INSTRUCTED)
    if failed := checks.count(False):
        firm = failed >= min(rules["attention_failures"], len(checks))
        yield Finding("attention", f"Failed {failed} of {len(checks)} attention checks.", firm)


def _known_answers(answers: Answers, rules: dict[str, Any]) -> Iterator[Finding]:
    checks = answers.checks(KNOWN)
    if 100 * checks.count(True) < rules["known_answers_percent"] * len(checks):
        yield Finding("known_answers", f"Right on {checks.count(True)} of {len(checks)} known-answer items.")


def _repeats(answers: Answers, rules: dict[str, Any]) -> Iterator[Finding]:
    firsts = {
        (trial.block_id, trial.plan["repeated"]): trial for trial in answers.main if "repeated" in trial.plan
    }
    alike = [
        answers.tasks[trial.block_id].consistency(firsts[trial.block_id, trial.plan["repeated"]], trial)
        for trial in answers.trials
        if trial.kind == Trial.Kind.REPEAT
    ]
    if alike and 100 * (share := statistics.mean(alike)) < rules["repeats_percent"]:
        reason = f"{share:.0%} of the answers in {len(alike)} repeated trials matched the first time."
        yield Finding("repeats", reason, len(alike) >= FEWEST_REPEATS)


def _too_fast(answers: Answers, rules: dict[str, Any]) -> Iterator[Finding]:
    each = [
        trial.response.response_ms / answers.tasks[trial.block_id].decisions(trial) for trial in answers.main
    ]
    if each and (typical := statistics.median(each)) < rules["fastest_ms"]:
        yield Finding(
            "too_fast", f"Took a median of {typical:.0f} ms per choice; the limit is {rules['fastest_ms']}."
        )


def _of_each_kind(answers: Answers, rules: dict[str, Any]) -> Iterator[Finding]:
    for type_, trials in answers.by_type.items():
        yield from type_.findings(trials, rules)


def _automation(answers: Answers, rules: dict[str, Any]) -> Iterator[Finding]:
    participant = answers.participant
    times = [trial.response.response_ms for trial in answers.main]
    signs = []
    if any(trial.response.viewing.get("automated") for trial in answers.trials):
        signs.append("The browser was under a program’s control.")
    if len(times) >= FEWEST_TIMES and statistics.stdev(times) < MACHINE_LIKE_VARIATION * statistics.mean(
        times
    ):
        signs.append("Response times were almost identical.")
    # Simulated participants make up their times, and say so.
    if participant.kind == Participant.Kind.REAL and participant.duration_s is not None:
        claimed_s = sum(times) / 1000
        if claimed_s > 1.1 * participant.duration_s + 2:
            signs.append(
                f"Response times add up to {claimed_s:.0f} s in a visit of {participant.duration_s:.0f} s."
            )
    if signs:
        yield Finding("automation", " ".join(signs))

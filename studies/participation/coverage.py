"""Hand out a block's slots evenly, and take them back from people who leave.

A block's first run of slots is stocked when the study freezes, and each later one when it is needed:
5,000 images by 40 attributes would otherwise be 200,000 rows for the first participant to wait for.
"""

import json
import random
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from django.db import connection

from studies.blocks import TYPES
from studies.models import Block, Participant, Slot, Study, Trial

# The ORM's bulk_create and bulk_update would take several times as long, with the write lock held.
ADD_SLOT = """
    INSERT INTO studies_slot
        (block_id, pool, run, name, stimuli, conditions, order_counts, assigned, tie_break)
    VALUES (%s, %s, %s, %s, %s, %s, %s, 0, %s)
"""
COUNT_SLOT = (
    "UPDATE studies_slot SET assigned = assigned + %s, order_counts = %s, tie_break = %s WHERE id = %s"
)


class Unit(NamedTuple):
    """What a slot shows, in whichever run and pool."""

    name: str
    stimuli: list[int]
    conditions: list[str]
    order_counts: list[int]

    @property
    def uncounted(self) -> "Unit":
        return self._replace(order_counts=[0] * len(self.order_counts)) if any(self.order_counts) else self


def stock(study: Study, pool: str) -> None:
    """Fix what a pool of participants will be shown, whatever happens to the collections afterwards."""
    Slot.objects.filter(block__study=study, pool=pool).delete()
    for block in study.blocks.all():
        _add_run(block, pool, 0, _offered(block))


def stock_is_current(study: Study) -> bool:
    """Whether a study that is no longer frozen would be stocked with what it had."""
    return all(
        sorted(_stocked(block, Participant.Kind.REAL)) == sorted(_offered(block))
        for block in study.blocks.all()
    )


def least_covered(block: Block, pool: str, count: int) -> list[Slot]:
    slots, runs = block.slots.filter(pool=pool), TYPES[block.kind].run_count(block)
    while True:
        # With an unused one to spare, the least coverage reads 0 for as long as a run is still to come.
        least = list(slots.order_by("assigned", "run", "tie_break")[: count + 1])
        if runs == 1 or sum(not slot.assigned for slot in least) > count:
            return least[:count]
        if (run := slots.latest("pk").run + 1) == runs:
            return least[:count]
        _add_run(block, pool, run, _stocked(block, pool))


def uncounted(block: Block, count: int) -> list[Slot]:
    """Unsaved slots, as a pool's first participant might get them."""
    units = _offered(block)
    slots = (
        Slot(run=run, **unit._asdict())
        for run in range(TYPES[block.kind].run_count(block))
        for unit in random.sample(units, len(units))
    )
    return list(islice(slots, count))


def slots_of(participant: Participant, block: Block) -> list[Slot]:
    keys = [
        plan.get("slot") for plan in participant.trials.filter(block=block).values_list("plan", flat=True)
    ]
    return list(block.slots.filter(pk__in=keys))


def hold(trials: Iterable[Trial]) -> None:
    _count(trials, +1)


def release(trials: Iterable[Trial]) -> None:
    _count(trials, -1)


def _count(trials: Iterable[Trial], step: int) -> None:
    plans = {trial.plan["slot"]: trial.plan for trial in trials if trial.plan.get("slot")}
    rows = []
    for key, order_counts in Slot.objects.filter(pk__in=plans).values_list("pk", "order_counts"):
        if order_counts:
            order_counts[plans[key]["order"]] += step
        # A fresh draw keeps the same slots from always going out together.
        rows.append((step, json.dumps(order_counts), random.random(), key))
    with connection.cursor() as cursor:
        cursor.executemany(COUNT_SLOT, rows)


def _offered(block: Block) -> list[Unit]:
    """In a frozen study, what real participants get."""
    if block.study.is_frozen:
        return _stocked(block, Participant.Kind.REAL)
    slots = TYPES[block.kind].slots(block)
    return [Unit(slot.name, slot.stimuli, slot.conditions, slot.order_counts) for slot in slots]


def _stocked(block: Block, pool: str) -> list[Unit]:
    return [Unit(*row).uncounted for row in block.slots.filter(pool=pool, run=0).values_list(*Unit._fields)]


def _add_run(block: Block, pool: str, run: int, units: Sequence[Unit]) -> None:
    rows: list[tuple[Any, ...]] = [
        (block.pk, str(pool), run, name, *map(json.dumps, rest), random.random()) for name, *rest in units
    ]
    with connection.cursor() as cursor:
        cursor.executemany(ADD_SLOT, rows)

"""The lock of enrolling to rate 5,000 images by 40 attributes: `python -m benchmarks.site.enrolment`."""

import statistics
import sys

from benchmarks.site import installation

# isort: split
import cogsite.wsgi  # noqa: F401  (to have what a web process has when it starts)
from benchmarks.site.locks import LOCK_LIMIT_S, longest_lock_s
from studies import design
from studies.models import Participant, Study
from studies.participation.enrolment import enrol
from studies.projects.access import create_project
from studies.recruitment.base import Identity

IMAGES, ATTRIBUTES = 5000, 40
# Enough to come to the third attribute, since each is stocked when it is needed.
PARTICIPANTS = 200


def make_study() -> Study:
    project = create_project(name="Ratings")
    collection = installation.make_sets(project, -(-IMAGES // 3))
    collection.stimuli.update(set=None, condition="")
    question = project.attributes.earliest("pk").snapshot()
    task = {"attributes": [question | {"key": f"a{n}"} for n in range(ATTRIBUTES)], "arrangement": "separate"}
    study = design.create_task_study("rating", collection=collection, name="Ratings", task=task, by="")
    design.set_state(study, Study.State.OPEN, by="")
    return study


def main() -> None:
    study, held_ms = make_study(), []
    for number in range(PARTICIPANTS):
        longest_lock_s()
        identity = Identity(Participant.Kind.REAL, "link", str(number))
        enrol(study=study, identity=identity, browser_key="", consented=True)
        held_ms.append(1000 * longest_lock_s())
    median_ms = statistics.median(held_ms)
    print(f"First {held_ms[0]:.0f} ms, median {median_ms:.0f} ms, longest {max(held_ms):.0f} ms")
    sys.exit(max(held_ms) > 1000 * LOCK_LIMIT_S)


if __name__ == "__main__":
    main()

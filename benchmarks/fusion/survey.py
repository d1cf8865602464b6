"""How often a model keeps its estimates when its shortest survey, of 12 to 60 images, is fused back.

python -m benchmarks.fusion.survey [--draws N]
"""

import argparse
from collections import Counter

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.stats.missing.imputation import MIN_THINNING, impute
from analysis.fusion.stats.results import Settings
from analysis.fusion.stats.sem.fitting import attempt_model
from analysis.fusion.stats.sem.measurement import shortest_survey
from analysis.fusion.steps import run_fusion
from tests.analysis.fusion.real_ratings import FACES_MAPPING, SURVEYED, ratings, survey_of_faces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10, help="for each kind of survey")
    sizes = np.linspace(12, 60, parser.parse_args().draws).round().astype(int)
    faces, settings = [ratings("omi"), ratings("psa001")], Settings()
    first = run_fusion(stack_data_sets(faces, FACES_MAPPING), None, settings, 0, lambda *_: None)
    assert first.attempt is not None
    assert first.fitted is not None
    survey = shortest_survey(first.fitted.solution)
    assert survey is not None
    asked = [question.attribute for question in survey.questions]
    print("omi with psa001, surveyed on", ", ".join(asked))
    for number, kind in enumerate(SURVEYED):
        outcomes = Counter[str]()
        for images in sizes:
            rng = np.random.default_rng([number, images])
            table = stack_data_sets(
                [*faces, survey_of_faces(first, asked, kind, images, rng)], FACES_MAPPING
            ).table
            copies = impute(
                table.to_numpy(), count=settings.imputations, rng=rng, thinning=MIN_THINNING
            ).tables
            attempt = attempt_model(first.attempt.text, table, copies)
            if attempt.fitted:
                outcomes["estimates" + " without fit indices" * (attempt.fitted.indices.cfi is None)] += 1
            elif attempt.error:
                outcomes[attempt.error.status] += 1
        print(f"{kind}: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

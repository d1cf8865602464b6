import numpy as np
import pytest

from analysis.fusion.matching import suggest_matches
from analysis.fusion.report.cautions import cautions
from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.stats.missing.imputation import MIN_THINNING, impute
from analysis.fusion.stats.results import Settings
from analysis.fusion.stats.sem.fitting import attempt_model
from analysis.fusion.steps import run_fusion
from tests.analysis.fusion.real_ratings import (
    AADB_MODEL,
    FACES_MAPPING,
    aadb_halves,
    omi_halves,
    ratings,
    survey_of_faces,
)
from tests.support.shared_data import needs_data

pytestmark = needs_data


def fused(data_sets, model=None, mapping=()):
    return run_fusion(stack_data_sets(data_sets, mapping), model, Settings(), 0, lambda *_: None)


def paths(fitted):
    return fitted.solution.parameters.query("op == '~'")["std_all"].to_numpy()


def test_split_aadb_gives_the_whole_tables_paths():
    whole, split = (
        attempt_model(AADB_MODEL, ratings("aadb").frame()).fitted,
        fused(aadb_halves(0), AADB_MODEL).fitted,
    )
    assert split.indices.cfi >= 0.95
    assert paths(split) == pytest.approx(paths(whole), abs=0.08)


def test_split_omi_recovers_unseen_correlations_and_gets_a_proposal():
    results = fused(omi_halves(0))
    unseen = results.stack.table.corr().isna()
    misses = (results.correlation - ratings("omi").frame().corr())[unseen].stack().dropna()
    assert len(misses) == 2 * 8 * 8
    assert np.sqrt((misses**2).mean()) <= 0.10
    model = results.fitted.solution.model
    assert any({"happy", "outgoing"} <= set(names) for names in model.indicators.values())
    assert set(model.attributes) | set(results.dropped) == set(results.stack.table.columns)
    assert results.fitted.indices.verdict == results.proposed.held_out.fitted.indices.verdict == "poor"


def test_omi_and_psa001_are_said_to_disagree():
    faces = [ratings("omi"), ratings("psa001")]
    suggested = {(s.column, s.attribute, s.reversed) for s in suggest_matches(faces)}
    assert suggested == {
        (m.column, m.attribute, m.reversed) for m in FACES_MAPPING if m.column != m.attribute
    }
    results = fused(faces, "F =~ trustworthy + happy + outgoing", FACES_MAPPING)
    assert any("behave differently" in text and "dominant" in text for text in cautions(results))


def test_a_step_that_empties_a_strong_factor_is_not_the_end_of_the_search():
    faces, rng = [ratings("omi"), ratings("psa001")], np.random.default_rng([1, 33])
    first = fused(faces, mapping=FACES_MAPPING)
    asked = ["aggressive", "islander", "electable"]
    survey = survey_of_faces(first, asked, "new images, random answers", 33, rng)
    table = stack_data_sets([*faces, survey], FACES_MAPPING).table
    copies = impute(table.to_numpy(), count=20, rng=rng, thinning=MIN_THINNING).tables
    loadings = attempt_model(first.attempt.text, table, copies).fitted.solution.parameters["std_all"]
    assert loadings["mean_factor =~ aggressive"] > 0.8

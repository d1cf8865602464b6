from django.conf import settings
from django.db import connection

from analysis.models import Analysis
from studies import design
from tests.support.builders import Visitor, admin_url, exported, open_study, run_jobs


def stored_anywhere(text):
    """The files and tables that hold it. PostgreSQL's own files are not ours to clear, or to search."""
    paths = [path for path in settings.COGSITE_HOME.rglob("*") if path.is_file()]
    places = [path for path in paths if text.encode() in path.read_bytes()]
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            if text in repr(cursor.fetchall()):
                places.append(table)
    return places


def test_withdrawing_leaves_no_trace_on_disk_and_bars_a_return(draft, admin):
    design.add_block(draft, "questionnaire", {"standard": ["comments"]}, by="")
    design.set_state(draft, "open", by="")
    for _ in range(2):
        Visitor(draft).complete()
    leaver = Visitor(draft, participant="id-of-leaver").complete(
        lambda trial: trial.block.kind == "questionnaire" and {"comments": "words-of-leaver"}
    )
    traces = ["id-of-leaver", "words-of-leaver", leaver.row.code]
    admin.post(admin_url(leaver.row, "use"), {"use": "include", "reason": "Wrote to us"})
    admin.post(admin_url(draft, "make_report"))
    run_jobs()
    assert all(map(stored_anywhere, traces))

    assert leaver.withdraw()
    assert leaver.withdraw()
    assert [stored_anywhere(trace) for trace in traces] == [[], [], []]
    assert len(exported(draft, "participants.csv")) == 2
    assert Visitor(draft, participant="id-of-leaver").enrol().refused == "withdrawn"
    analysis = Analysis.objects.get()
    assert "cannot be run again" in admin.get(analysis.get_absolute_url()).text
    admin.post(admin_url(analysis, "run_again"))
    assert Analysis.objects.count() == 1


def test_knowing_someones_id_is_not_enough_to_erase_them(study):
    owner = Visitor(study, survey_code="4711").complete()
    guesser = Visitor(study, survey_code="4711").enrol()
    assert not guesser.withdraw()
    assert "order" not in str(guesser.session["trials"])
    assert owner.row.included


def test_a_researcher_erases_after_a_confirmation_and_the_place_reopens(triples, admin):
    study = open_study(triples, target=1)
    url = admin_url(Visitor(study).complete().row, "erase")
    assert "their 4 answers" in admin.get(url).text
    admin.post(url, {"csrfmiddlewaretoken": ""})
    assert Visitor(study).complete().row.included
    assert set(study.blocks.last().slots.values_list("assigned", flat=True)) == {1}

"""Against stand-in servers that follow the platforms' published protocols."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.utils import timezone

from cogsite.jobs.models import Job
from studies import design
from studies.models import Study
from studies.recruitment import connect, prolific, signing_keys, sona
from tests.studies.test_quality import wrong_on_checks
from tests.support.builders import Visitor, admin_url, coverage_of, exported, go_idle, open_study, run_jobs

CODES = {"completed": "DONE", "no_consent": "NO", "incompatible_device": "DEV", "failed_attention": "ATT"}
STUDY_ID, WORKSPACE_ID = "5" * 24, "7" * 24
KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
SONA_XML = """<WebstudyCreditResponse xmlns="http://tempuri.org/">
<WebstudyCreditResult xmlns:a="http://example.org/a" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
{}</WebstudyCreditResult></WebstudyCreditResponse>"""
GRANTED = SONA_XML.format('<a:Errors i:nil="true"/><a:Result><a:credit_status>G</a:credit_status></a:Result>')
NOT_GRANTED = SONA_XML.format("<a:Errors><a:string>Invalid survey code</a:string></a:Errors>")


@pytest.fixture
def stand_in():
    """Gives each (status, body) in `replies` in turn, the last one for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            server.before_replying()
            status, body = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.before_replying = lambda: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def on_prolific(triples, admin):
    def on_prolific(ranking=None, settings=None, **fields):
        study = open_study(triples, ranking, **fields)
        form = CODES | (settings or {})
        assert admin.post(f"{admin_url(study, 'recruitment')}?platform=prolific", form).status_code == 302
        return study

    return on_prolific


def ids(number):
    return {"PROLIFIC_PID": f"{number:024x}", "STUDY_ID": STUDY_ID, "SESSION_ID": f"{number + 99:024x}"}


CLAIM = ids(1) | {"workspace_id": WORKSPACE_ID}


@pytest.mark.parametrize(
    ("parameter", "platform"),
    [
        ("PROLIFIC_PID", "prolific"),
        ("survey_code", "sona"),
        ("participantId", "connect"),
        ("participant", "link"),
    ],
)
def test_each_platforms_usual_parameter_works_as_is(study, parameter, platform):
    person = Visitor(study, **{parameter: "4711"}).enrol().row
    assert (person.kind, person.platform, person.external_id) == ("real", platform, "4711")


def test_a_missing_id_is_asked_for_and_checked(on_prolific):
    study = on_prolific()
    assert Visitor(study).enrol().refused == "id_needed"
    assert Visitor(study).enrol(typed_id="me@example.org").refused == "id_wrong"
    linked = Visitor(study, **ids(0xAB)).enrol()
    assert Visitor(study).enrol(typed_id=f" {ids(0xAB)['PROLIFIC_PID'].upper()} ").row == linked.row


@pytest.mark.parametrize("odd", [{"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, {"SESSION_ID": "0ab3kq9zzx1p"}])
def test_prolifics_own_preview_works_and_counts_for_nothing(on_prolific, odd):
    study = on_prolific(target=1)
    assert Visitor(study, **ids(1) | odd).complete().exit["code"] == "DONE"
    assert exported(study, "participants.csv") == []
    assert Visitor(study, **ids(1)).complete().row.included


def test_each_outcome_has_its_code_and_none_leaks_early(on_prolific, client):
    study = on_prolific({"attention_checks": 2})
    good, careless = Visitor(study, **ids(1)).complete(), Visitor(study, **ids(2)).complete(wrong_on_checks)
    assert good.exit["url"] == "https://app.prolific.com/submissions/complete?cc=DONE"
    assert careless.exit["code"] == "ATT"
    assert [Visitor(study).leave(why)["code"] for why in ("no_consent", "incompatible_device")] == [
        "NO",
        "DEV",
    ]
    assert "code" not in Visitor(study).leave("completed")
    assert "DONE" not in client.get(study.entry_path).text + json.dumps(good.session)


def test_a_replacement_never_finds_the_study_full_and_gets_the_sets_of_whoever_left(on_prolific):
    study = on_prolific({"sets_per_participant": 2}, target=2)
    returned = Visitor(study, **ids(1)).enrol()
    working = Visitor(study, **ids(2)).enrol()
    replacement = Visitor(study, **ids(3)).enrol()
    assert {visitor.row.status for visitor in (returned, working, replacement)} == {"in_progress"}
    replacement.complete()
    working.complete()
    go_idle([returned])
    assert set(study.participants.usable()) == {working.row, replacement.row}
    assert returned.row.status == "dropped_out"
    late = Visitor(study, **ids(4)).complete()
    assert (late.exit["code"], late.row.status, late.row.payment) == ("DONE", "surplus", "pay")
    assert coverage_of(study) == {1}
    design.set_state(study, "closed", by="")
    assert Visitor(study, **ids(5)).enrol().refused == "closed"


def test_approval_and_bonus_lists_follow_payment_and_not_use(on_prolific, admin):
    study = on_prolific()
    fast, unpaid = Visitor(study, **ids(1)).complete(response_ms=50), Visitor(study, **ids(2)).complete()
    Visitor(study, **ids(3)).enrol()
    admin.post(admin_url(unpaid.row, "pay"), {"payment": "withhold"})
    admin.post(admin_url(study, "payments"), {"bonus": "1.5"})
    assert not fast.row.included
    assert unpaid.row.included
    lists = [admin.get(admin_url(study, "payment_list", name)).content for name in ("approvals", "bonuses")]
    assert lists == [b"%024x\n" % 1, b"%024x,1.50\n" % 1]


@pytest.fixture
def signed(on_prolific, stand_in, monkeypatch, request):
    public = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "k", "use": "sig"}
    stand_in.replies = [(200, json.dumps({"keys": [public]}))]
    monkeypatch.setattr(prolific, "KEYS_URL", stand_in.url)
    study = on_prolific(settings=getattr(request, "param", {"signed_workspace_id": WORKSPACE_ID}))

    def signed(key=KEY, algorithm="RS256", **changes):
        claims = {"iss": prolific.ISSUER, "aud": "http://testserver/s/x/", "exp": time.time() + 60}
        token = jwt.encode(claims | {"prolific": CLAIM} | changes, key, algorithm, {"kid": "k"})
        return Visitor(study, prolific_token=token, **ids(2))

    return signed


def test_a_signed_link_decides_the_id_and_outlasts_its_token(signed, stand_in):
    first = signed().enrol(consented=False)
    assert first.refused == "consent_needed"
    later = signed(exp=1).enrol(ticket=first.session["ticket"])
    assert later.row.external_id == ids(1)["PROLIFIC_PID"]
    assert signed().enrol().row == later.row
    assert len(stand_in.paths) == 1


def test_a_link_that_prolific_did_not_sign_for_this_workspace_is_refused(signed, caplog):
    forged = [
        signed(exp=1),
        signed(key=OTHER_KEY),
        signed(key="s" * 40, algorithm="HS256"),
        signed(aud="http://testserver.example.org"),
        signed(iss="https://example.org"),
        signed(prolific=CLAIM | {"workspace_id": "6" * 24}),
        signed(prolific=ids(1)),
    ]
    for visitor in [*forged, Visitor(forged[0].study, **ids(1))]:
        assert visitor.enrol().refused == "bad_link"
    assert not any(visitor.parameters["prolific_token"] in caplog.text for visitor in forged)


def test_a_test_or_quota_study_of_the_same_workspace_is_admitted(signed):
    assert signed(prolific=CLAIM | {"STUDY_ID": "6" * 24}).enrol().row.kind == "real"


@pytest.mark.parametrize("signed", [{"signed_study_id": STUDY_ID}], indirect=True)
def test_a_study_id_admits_that_study_alone(signed):
    assert signed(prolific=CLAIM | {"STUDY_ID": "6" * 24}).enrol().refused == "bad_link"
    assert not signed().enrol().refused


@pytest.mark.parametrize("reply", [(503, ""), (200, "<h1>Back soon</h1>")])
def test_participants_wait_while_prolifics_keys_are_out_of_reach(signed, stand_in, reply):
    stand_in.replies.insert(0, reply)
    assert signed().enrol().refused == "unavailable"
    assert not signed().enrol().refused


def test_the_last_keys_serve_while_prolific_is_down(signed, stand_in, monkeypatch):
    monkeypatch.setattr(signing_keys, "LIFETIME_S", 1e-9)
    assert not signed().enrol().refused
    stand_in.replies = [(503, "")]
    assert not signed().enrol().refused


def test_only_one_thread_waits_for_a_silent_key_server(signed, stand_in):
    asked, may_reply = threading.Event(), threading.Event()
    stand_in.before_replying = lambda: (asked.set(), may_reply.wait(30))
    visitor = signed()
    with ThreadPoolExecutor() as pool:
        keys = signing_keys.signing_keys(stand_in.url)
        first = pool.submit(keys.key_for, visitor.parameters["prolific_token"])
        assert asked.wait(30)
        assert visitor.enrol().refused == "unavailable"
        assert not first.done()
        may_reply.set()
    assert not visitor.enrol().refused
    assert len(stand_in.paths) == 1


def test_sona_credit_is_granted_once_by_the_server_and_retried(study, stand_in, admin):
    pasted = f"{stand_in.url}/webstudy_credit.aspx?experiment_id=12&credit_token=SECRET&survey_code=XXXX"
    design.set_recruitment(study, "sona", {"completion_url": pasted}, by="")
    stand_in.replies = [(500, ""), (200, NOT_GRANTED), (200, GRANTED)]
    visitor = Visitor(study, survey_code="4711").complete()
    assert visitor.exit["credit"] == "pending"
    assert "SECRET" not in json.dumps(visitor.exit)

    def try_again():
        sona.retry_credits()
        assert not Job.objects.filter(state="queued")
        Job.objects.update(finished_at=timezone.now() - timedelta(hours=1))
        sona.retry_credits()
        run_jobs()
        return visitor.finish().json()

    run_jobs()
    assert try_again()["url"] == pasted.replace("XXXX", "4711")
    assert "Invalid survey code" in admin.get(admin_url(study, "payments")).text
    assert try_again()["credit"] == try_again()["credit"] == "granted"
    assert len(stand_in.paths) == 3
    called = urlsplit(stand_in.paths[-1])
    assert called.path == "/services/SonaAPI.svc/WebstudyCredit"
    assert parse_qs(called.query) == {
        "experiment_id": ["12"],
        "credit_token": ["SECRET"],
        "survey_code": ["4711"],
    }


@pytest.mark.parametrize(
    ("host", "accepted"),
    [
        ("https://school.sona-systems.com", True),
        ("http://school.sona-systems.com", False),
        ("https://school.sona-systems.com.example.org", False),
        ("https://school.sona-systems.com@example.org", False),
        ("https://localhost", False),
    ],
)
def test_only_sonas_own_hosts_are_accepted(host, accepted):
    form = sona.SonaForm({"completion_url": f"{host}/webstudy_credit.aspx?experiment_id=1&credit_token=t"})
    assert form.is_valid() == accepted


def test_connects_redirect_is_only_for_those_who_finish(study, admin):
    url = "https://connect.cloudresearch.com/participant/project/ABC/complete"
    admin.post(f"{admin_url(study, 'recruitment')}?platform=connect", {"finish_url": url})
    design.add_block(study, "screening", {}, by="")
    assert Visitor(study, participantId="A1", assignmentId="B2").complete().exit["url"] == url
    screened = Visitor(study, participantId="A2").complete(
        lambda trial: trial.number < 5 and {"gap": "unseen"}
    )
    assert screened.exit["url"] == Visitor(study).leave("no_consent")["url"] == connect.HOME_URL
    assert exported(study, "participants.csv", with_ids=True)[0]["platform_details"] == "assignmentId=B2"


def test_a_replacement_takes_nobodys_place(on_prolific):
    study = on_prolific(target=2)
    reading, returned = Visitor(study, **ids(1)).enrol(), Visitor(study, **ids(2)).enrol()
    returned.answer(1, {})
    others = [Visitor(study, **ids(number)).complete() for number in (3, 4, 5)]
    assert reading.row.holds_place
    assert [visitor.row.status for visitor in others] == ["complete", "complete", "surplus"]
    assert reading.complete().row.included


@pytest.mark.parametrize(
    ("minutes", "failures", "held"),
    [(4, 0, False), (4, 1, True), (5, 1, False), (5, 2, True), (None, 1, False), (None, 2, True)],
)
def test_one_failed_check_holds_payment_only_in_a_study_under_five_minutes(
    on_prolific, minutes, failures, held
):
    study = on_prolific({"attention_checks": 2}, expected_minutes=minutes)
    visitor = Visitor(study, **ids(1)).enrol()
    for trial in visitor.row.trials.filter(kind="check")[:failures]:
        visitor.answer(trial.number, wrong_on_checks(trial))
    visitor.complete()
    assert (visitor.exit["code"], visitor.row.payment) == (("ATT", "review") if held else ("DONE", "pay"))


def test_the_code_and_outcome_given_are_recorded_and_outlast_the_settings(on_prolific, admin):
    study = on_prolific({"attention_checks": 2}, settings={"failed_attention": ""})
    careless = Visitor(study, **ids(1)).complete(wrong_on_checks)
    design.set_recruitment(study, "prolific", Study.objects.get().recruitment | {"completed": "NEW"}, by="")
    assert careless.finish().json() == careless.exit
    Visitor(study, **ids(2)).complete()
    given = [(row["completion_code"], row["outcome"]) for row in exported(study, "participants.csv")]
    assert given == [("DONE", "failed_attention"), ("NEW", "completed")]
    page = admin.get(careless.row.get_absolute_url()).text
    assert "<code>DONE</code>" in page
    assert careless.row.completion_code not in page


def test_a_bonus_is_on_the_list_unless_the_page_says_that_it_is_held(study, admin):
    design.add_block(study, "screening", {}, by="")
    named, nameless = (
        Visitor(study, **who).complete(lambda trial: trial.number < 5 and {"gap": "unseen"}).row
        for who in ({"participant": "anna"}, {})
    )
    refused = Visitor(study, participant="bob").complete().row
    for person, payment in ((named, ""), (nameless, ""), (refused, "withhold")):
        admin.post(admin_url(person, "pay"), {"payment": payment, "bonus": "0.2"})
    assert admin.get(admin_url(study, "payment_list", "bonuses")).text == f"anna,0.20\n{nameless.code},0.20\n"
    assert admin.get(admin_url(study, "payment_list", "approvals")).text == ""
    assert "0.20 is on the bonus list" in admin.get(named.get_absolute_url()).text
    assert "0.20 is held back" in admin.get(refused.get_absolute_url()).text
    assert "1 more bonus is held back" in admin.get(admin_url(study, "payments")).text


def test_a_surplus_replacement_fills_the_place_that_an_exclusion_frees(on_prolific, admin):
    study = on_prolific(target=1)
    first, extra = (Visitor(study, **ids(number)).complete() for number in (1, 2))
    assert "Close for good" in admin.get(study.get_absolute_url()).text
    admin.post(admin_url(first.row, "use"), {"use": "exclude", "reason": "x"})
    study.refresh_from_db()
    assert (extra.row.status, study.state) == ("complete", "closed")


def test_a_slip_in_the_link_loses_nobody(on_prolific, admin):
    study = on_prolific()
    doubtful = Visitor(study, **ids(1) | {"SESSION_ID": "{{%SESSION_ID%}}"}).complete()
    design.add_block(study, "debriefing", {"text": "x"}, by="")
    assert doubtful.row.trials.exclude(response=None).count() == 5
    assert "1 visit</a> had IDs like" in admin.get(study.get_absolute_url()).text
    assert (
        Visitor(study, **{name: value + "}" for name, value in ids(2).items()}).complete().row.kind == "real"
    )

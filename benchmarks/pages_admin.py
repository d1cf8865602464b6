"""A request for every admin page, form and button."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.contrib.contenttypes.models import ContentType
from django.db.models import Model
from django.urls import reverse

from benchmarks.pages_rows import Rows
from benchmarks.pages_timing import Request
from cogsite import samples
from cogsite.api.models import Token
from revision import maps
from studies.admin.planner import GOALS
from studies.blocks import TYPES
from studies.models import Study

PASSWORD = "the benchmark's password"


def admin_requests(rows: Rows) -> Iterator[Request]:
    for part in (_stock, _accounts, _project, _images, _revision, _design, _results, _fusion, _prediction):
        yield from part(rows)


def _url(row: Model | type[Model], page: str, *arguments: Any, **query: Any) -> str:
    keys = [row.pk] if isinstance(row, Model) else []
    path = reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{page}", args=[*keys, *arguments])
    return f"{path}?{urlencode(query, doseq=True)}" if query else path


def _get(url: str, case: str = "", status: int = 200) -> Request:
    return Request("GET", url, case=case, status=status)


def _press(url: str, case: str = "", before: Any = None, **data: Any) -> Request:
    return Request("POST", url, data, status=302, case=case, before=before)


def _form(url: str, case: str = "", /, **changes: Any) -> list[Request]:
    return [_get(url, case), Request("POST", url, changes, status=302, case=case, fills_form=True)]


def _refused(url: str) -> list[Request]:
    return [Request(method, url, status=403) for method in ("GET", "POST")]


def _stock(rows: Rows) -> Iterator[Request]:
    """What Django gives every model."""
    deletable = [rows.ranking, rows.unused, rows.tryout, rows.first, rows.report]
    kept = [rows.participant, rows.result, rows.run]
    for row in [rows.project, *deletable, *kept]:
        yield _get(_url(type(row), "changelist"))
        yield from (_get(_url(row, page), status=302) for page in ("change", "history"))
        # Django's redirect from an id, which our own page hides for a number.
        yield _get(_url(type(row), "changelist") + "name/", status=302)
    for row in [rows.project, *deletable]:
        yield from _form(_url(row, "delete"))
    for row in kept:
        yield from _refused(_url(row, "delete"))
    yield from _form(_url(rows.revised, "delete"), "a run's sets")
    for row in (rows.participant, rows.result, rows.tryout, rows.report):
        yield from _refused(_url(type(row), "add"))
    yield _get(_url(type(rows.participant), "changelist", q="nobody", quality="flagged"), "search")
    yield _get(reverse("admin:index"))
    yield _get(reverse("admin:app_list", args=["studies"]))
    yield _get(reverse("admin:jsi18n"))
    yield _get(reverse("admin:autocomplete"), status=403)
    study = [ContentType.objects.get_for_model(Study).pk, rows.ranking.pk]
    yield _get(reverse("admin:view_on_site", args=study), status=302)
    yield _get("/admin/nothing/", status=404)
    yield _get("/", status=302)
    yield _get("/health")


def _accounts(rows: Rows) -> Iterator[Request]:
    colleague, twice = rows.colleague, dict.fromkeys(["password1", "password2"], "another long password")
    yield _get(reverse("admin:login"), status=302)
    yield _press(reverse("admin:login"), username=rows.owner.username, password=PASSWORD)
    yield Request("POST", reverse("admin:logout"))
    changed = {f"new_{name}": value for name, value in twice.items()}
    yield from _form(reverse("admin:password_change"), old_password=PASSWORD, **changed)
    yield _get(reverse("admin:password_change_done"))
    yield _get(_url(type(colleague), "changelist"))
    yield from _form(_url(type(colleague), "add"), username="newcomer", **twice)
    yield from _form(_url(colleague, "password_change"), **twice)
    yield from _form(_url(colleague, "change"))
    yield from _form(_url(colleague, "delete"))
    yield _get(_url(colleague, "history"))
    yield _get(_url(colleague, "change").removesuffix("change/"), status=302)
    yield _get(_url(Token, "changelist"))
    yield _press(_url(Token, "changelist"), name="Script")
    yield _press(_url(rows.owner.api_tokens.get(), "revoke"))


def _project(rows: Rows) -> Iterator[Request]:
    project = rows.project
    yield from _form(_url(type(project), "add"), name="Another")
    yield _get(_url(project, "overview"))
    yield from _form(_url(project, "edit"))
    yield from _form(_url(project, "team"), username=rows.colleague.username)
    for page in ("change_member", "remove_member"):
        forms = _form(_url(project, page, rows.colleague.pk))
        yield from (replace(each, before=rows.add_colleague) for each in forms)
    yield _get(_url(project, "attributes"))
    yield from _form(_url(project, "edit_attribute", rows.attribute.pk))
    yield from (_get(_url(project, "planner", goal=goal), goal) for goal in GOALS)
    yield from _form(_url(project, "import_study"), archive=rows.inputs / "study.zip")


def _images(rows: Rows) -> Iterator[Request]:
    triples, (photograph, _) = rows.triples, next(samples.photographs())
    yield from _form(_url(type(triples), "add"), files=photograph)
    yield from _form(_url(rows.photographs, "upload"), files=photograph)
    yield from _form(_url(type(triples), "add"), "sets", files=rows.zip_of_sets(), layout="set_folders")
    for collection in (triples, rows.revised, rows.rated):
        yield _get(_url(collection, "overview"), collection.name.lower())
    yield from (_get(_url(triples, "image", rows.image.pk, size), size) for size in ("small", "large"))
    yield _press(_url(triples, "drop"), set=rows.image.set_id)
    yield from _form(_url(triples, "concepts"))
    yield from _form(_url(triples, "marginals"))
    yield from _form(_url(triples, "score"), table=rows.inputs / "scores.csv")
    for collection in (triples, rows.revised):
        yield _get(_url(collection, "download"), collection.name.lower())
    yield from _form(_url(triples, "rename"), name="Renamed")
    yield _press(_url(triples, "dismiss"))
    spare = rows.result.stimulus
    yield from _form(_url(rows.revised, "replace_image", spare.pk), file=photograph)
    yield from _form(_url(rows.revised, "delete_image", spare.pk))
    yield from _form(_url(rows.revised, "delete_set", spare.set_id))
    yield _get(_url(triples, "delete_image", rows.image.pk), "in a running study")


def _revision(rows: Rows) -> Iterator[Request]:
    yield from _form(_url(type(rows.run), "add"), source=rows.photographs.pk)
    yield from _form(_url(rows.run, "again"))
    yield _press(_url(rows.revised, "cancel"), before=rows.unfinish_run)
    yield _press(_url(rows.revised, "retry"), before=rows.cancel_run)
    yield _get(_url(rows.revised, "revision", rows.result.stimulus_id), status=302)
    yield _get(_url(rows.result, "overview"))
    yield from (_get(_url(rows.result, "picture", name), name) for name in ("revised", *maps.NAMES))
    yield _get(_url(rows.tryout, "overview"))
    yield from _form(_url(rows.tryout, "again"))
    yield _press(_url(rows.tryout, "start_run"))


def _design(rows: Rows) -> Iterator[Request]:
    draft, block = rows.draft, rows.block.pk
    task = {"collection": rows.triples.pk, "attributes": rows.attribute.key}
    for kind in ("ranking", "rating"):
        yield from _form(_url(Study, "add", task=kind), kind, name="New", **task)
    for study in (draft, rows.ranking, rows.rating):
        yield _get(_url(study, "overview"), study.name.lower())
    yield from (_get(_url(draft, "add_block", kind), kind) for kind in TYPES if kind != "rating")
    yield from _form(_url(draft, "add_block", "rating"), "rating", **task)
    yield from _form(_url(draft, "edit_block", block))
    yield _press(_url(draft, "arrange_block", block), up="")
    yield from _form(_url(draft, "add_example", block), stimulus=rows.image.pk)
    yield _press(_url(draft, "remove_example", rows.example.pk))
    for page in ("rules", "recruitment", "simulate"):
        yield from _form(_url(draft, page))
    yield _get(_url(draft, "preview", 1), status=302)
    yield _press(_url(draft, "set_state"), state="open")
    yield from _form(_url(rows.ranking, "edit"), target=100_000)
    yield from _form(_url(rows.ranking, "clone"))
    yield _get(_url(rows.ranking, "archive"))


def _results(rows: Rows) -> Iterator[Request]:
    study, person, report = rows.ranking, rows.participant, rows.report
    for name in ("responses.csv", "participants.csv", "codebook.csv", "all.zip"):
        yield _get(_url(study, "export", name), name)
    yield _get(_url(rows.rating, "export", "ratings.csv"), "ratings.csv")
    yield from _form(_url(study, "payments"), bonus="1.50")
    yield from (_get(_url(study, "payment_list", name), name) for name in ("approvals", "bonuses"))
    yield _get(_url(person, "overview"))
    yield from _form(_url(person, "use"), use="exclude", reason="A test")
    yield from _form(_url(person, "pay"))
    yield from _form(_url(person, "mark_as_test"), reason="A colleague")
    yield _press(_url(person, "unmark"), before=rows.mark_a_test)
    yield from _form(_url(person, "erase"))
    yield _press(_url(study, "make_report"))
    for analysis in (report, rows.rating_report, rows.edited, rows.predictor):
        case = analysis.title.lower()
        yield from (_get(_url(analysis, page), case) for page in ("overview", "report", "all_files"))
    yield _get(_url(report, "file", "responses.csv"))
    yield _press(_url(report, "run_again"))
    yield _press(_url(report, "use_current_data"))
    yield _press(_url(report, "retry"), before=rows.fail_report)


def _fusion(rows: Rows) -> Iterator[Request]:
    project, fused = rows.project, rows.fused
    yield from _form(_url(type(rows.first), "add"), file=rows.inputs / "a.csv")
    yield from _form(_url(rows.previewed, "confirm"))
    yield _get(_url(rows.first, "overview"))
    yield _get(_url(rows.first, "download"))
    yield _get(_url(rows.first, "download_workbook"))
    yield _press(_url(rows.rating, "make_dataset"))
    yield _press(_url(rows.rating, "fuse_back"))
    yield _press(_url(rows.first, "use_current_data"), before=rows.outdate_dataset)
    yield _get(_url(project, "new_model"), "choosing")
    matching = _url(project, "new_model", data=[rows.first.pk, rows.second.pk])
    yield from _form(matching, fit="")
    yield Request("POST", matching, {"accept": "all"}, case="matching", fills_form=True)
    yield from _form(_url(fused, "edit_model"), fit="")
    yield _get(_url(fused, "add_data"), "choosing")
    yield from _form(_url(fused, "add_data", data=rows.ratings.pk), fit="")
    yield from _form(_url(fused, "rename"))
    yield _press(_url(fused, "refit"), before=rows.offer_refit)
    yield _get(_url(fused, "compare_models", **{"with": rows.edited.pk}))
    yield from _form(_url(fused, "survey"), collection=rows.rated.pk)
    yield from _form(_url(rows.unlinked, "bridge", 0), collection=rows.rated.pk)


def _prediction(rows: Rows) -> Iterator[Request]:
    yield from _form(_url(rows.ratings, "train"), targets="s0_0", collection=rows.rated.pk)
    yield from _form(_url(rows.first, "from_attributes"), others=rows.second.pk)
    yield from _form(_url(rows.predictor, "apply"), collection=rows.rated.pk)
    yield from _form(_url(rows.rated, "predict"))

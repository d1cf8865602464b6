"""Schemathesis against the REST API, with the ids of real rows: `python -m benchmarks.site.fuzz_api`.

It needs `schemathesis` on the path. No worker runs, so nothing that is queued gets done.
"""

import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from tests.support.installed import Installation
from tests.support.servers import program

EXAMPLES = 100
# Opening and deleting go last, as they would take from the other operations what they work on.
PASSES = [
    ["--exclude-method", "DELETE", "--exclude-path-regex", "/state$"],
    ["--include-name", "DELETE /api/v1/examples/{id}"],
    ["--include-path-regex", "/state$"],
    ["--include-name", "DELETE /api/v1/blocks/{id}"],
]


def make_rows() -> dict[str, Any]:
    """Runs inside the installation. Gives ids by route: those of a draft, and of a study with answers."""
    from django.contrib.auth.models import User

    from analysis.models import Analysis
    from cogsite.api.tokens import issue_token
    from revision.models import Run
    from studies.copying.cloning import clone_study
    from studies.models import Study
    from studies.projects.access import create_project
    from tests.support.everything import make_everything

    user = User.objects.create_user("fuzzer")
    project = create_project(name="Fuzz", owner=user)
    rows = make_everything(project, "Fuzz")
    run = rows[Run]
    shared = {
        "projects": project,
        "attributes": project.attributes.latest("pk"),
        "sets": run.output.sets.get(),
        "images": run.source.stimuli.get(),
        "runs": run,
        # Not a collection that gets uploads, which would still be arriving.
        "source": rows[Study].blocks.get(kind="rating").collection,
        "analyses": rows[Analysis],
    }
    subjects = []
    for study, collection in ((clone_study(rows[Study], by=""), run.source), (rows[Study], run.output)):
        block = study.blocks.get(kind="rating")
        own = {"studies": study, "collections": collection, "blocks": block, "examples": block.examples.get()}
        subjects.append({route: row.pk for route, row in (shared | own).items()})
    return {"token": issue_token(user, "fuzz"), "subjects": subjects}


def configuration(ids: dict[str, int], paths: Iterable[str]) -> str:
    # Random numbers seldom hit a row, and the rest of the body would then go unread.
    further = {
        "{name}": '"path.name" = "ratings.csv"',
        "/runs": f'"body.source" = {ids["source"]}',
        "/examples": f'"body.image" = {ids["images"]}, "body.attribute" = "sharp", "body.lowest" = 1',
    }
    operations = []
    for path in paths:
        if "{id}" in path:
            values = [f'"path.id" = {ids[path.split("/")[3]]}']
            values += [value for ending, value in further.items() if path.endswith(ending)]
            operations.append(
                f'[[operations]]\ninclude-path = "{path}"\nparameters = {{ {", ".join(values)} }}'
            )
    return "\n".join(operations)


def fuzz(site: Installation, token: str, selection: list[str]) -> list[dict[str, Any]]:
    """Each request with its response, as entries of an HTTP archive."""
    options = f"--checks not_a_server_error --phases coverage,fuzzing --max-examples {EXAMPLES} --seed 0"
    command = [program("schemathesis"), "run", f"{site.url}/api/v1/schema", *options.split(), *selection]
    command += ["--header", f"Authorization: Bearer {token}", "--report-har-path", "requests.har"]
    result = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stdout + result.stderr + (site.folder / "log").read_text())
    return json.loads((site.folder / "requests.har").read_text())["log"]["entries"]


def main() -> None:
    statuses: dict[str, Counter[int]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        # The rows are made through Django's test client, which goes by this host name.
        site = Installation(Path(folder), COGSITE_PUBLIC_URL="http://testserver")
        site.output("migrate")
        site.output("adopt")
        script = "import json, benchmarks.site.fuzz_api as fuzz; print(json.dumps(fuzz.make_rows()))"
        rows = json.loads(site.python(script))
        del site.environment["COGSITE_PUBLIC_URL"]
        with site.running("web", "--port", site.port):
            client = httpx.Client(transport=httpx.HTTPTransport(retries=8))
            paths = client.get(f"{site.url}/api/v1/schema").json()["paths"]
            for ids in rows["subjects"]:
                (site.folder / "schemathesis.toml").write_text(configuration(ids, paths))
                for selection in PASSES:
                    for entry in fuzz(site, rows["token"], selection):
                        path = re.sub(r"/\d+", "/{id}", urlsplit(entry["request"]["url"]).path)
                        path = re.sub(r"/ratings\.csv$", "/{name}", path)
                        if (method := entry["request"]["method"]).lower() in paths.get(path, ()):
                            statuses[f"{method} {path}"][entry["response"]["status"]] += 1
    total = sum(counts.total() for counts in statuses.values())
    print(f"No server error in {total:,} requests to {len(statuses)} operations.")
    for operation, counts in statuses.items():
        if min(counts) >= 300:
            print(f"Never accepted: {operation} {dict(counts)}")


if __name__ == "__main__":
    main()

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, call_command
from tqdm import tqdm

from cogsite.errors import InputError
from studies.copying.unpacking import Archive
from studies.models import Project, Study
from studies.projects.access import Role, create_project, set_role
from studies.storage import deletion, files


class Command(BaseCommand):
    help = "Import a study archive as a draft, into a project or into a new one."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path, metavar="FILE")
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--project", type=int, metavar="ID", help="the number in the project's address")
        where.add_argument("--owner", metavar="USERNAME", help="who owns the new project")

    def handle(self, *args: Any, **options: Any) -> None:
        with options["archive"].open("rb") as file:
            archive = Archive(file)
            call_command("migrate", verbosity=0)
            if options["project"] is None:
                study = _import_as_project(archive, options["owner"])
            elif project := Project.objects.filter(pk=options["project"]).first():
                study = _import(archive, project)
            else:
                raise InputError(f"There is no project {options['project']}. Leave it out to make a new one.")
        self.stdout.write(f"Imported “{study}” as {study.slug}, in project {study.project_id}.")


def _import_as_project(archive: Archive, owner: str | None) -> Study:
    project = create_project(name=archive.name[:120])
    try:
        if owner:
            set_role(project, username=owner, role=Role.OWNER)
        return _import(archive, project)
    except BaseException:
        deletion.delete_with_files(project)
        raise


def _import(archive: Archive, project: Project) -> Study:
    bar = tqdm(total=1, desc="Images", bar_format="{l_bar}{bar}| {remaining}", disable=None, leave=False)
    with bar, deletion.staging() as hidden, files.storing(project.pk) as store:
        staged = archive.stage(hidden, store, lambda progress: bar.update(progress - bar.n))
        return archive.create_study(project, staged, by="")

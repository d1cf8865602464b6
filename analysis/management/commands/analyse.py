"""`cogsite analyse`: run an analysis on plain files, with no server or database."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from analysis.concepts import command as concepts
from analysis.fusion import command as fusion
from analysis.inputs.command_line import write_results
from analysis.rankings import command as rankings
from analysis.ratings import command as ratings
from analysis.scoring import command as scoring
from cogsite.common.wording import naming_flags
from cogsite.errors import InputError


class Command(BaseCommand):
    help = "Analyse a table, and write result tables, figures and report.html to a folder."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        analyses = parser.add_subparsers(title="analyses", metavar="ANALYSIS", required=True)
        for module in (rankings, ratings, fusion, concepts, scoring):
            module.add_parsers(analyses)

    @naming_flags()
    def handle(self, *args: Any, **options: Any) -> None:
        files = options["analyse"](options)
        write_results(files, options["out"], sources=_sources(options))
        summary = json.loads(files["summary.json"])
        for warning in summary["warnings"]:
            self.stderr.write(f"Note: {warning}", style_func=self.style.WARNING)
        if summary["simulated"]:
            self.stdout.write("These results come from simulated participants.")
        self.stdout.write(f"Wrote {len(files)} files. The report is {options['out'] / 'report.html'}")
        if summary.get("explanation"):
            raise InputError(summary["explanation"])


def _sources(options: Mapping[str, Any]) -> list[Path]:
    """Every path on the command line but the folder for results, whatever the analysis calls it."""
    given = [value for key, value in options.items() if key != "out"]
    values = [item for value in given for item in (value if isinstance(value, list) else [value])]
    return [value for value in values if isinstance(value, Path)]

import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from tqdm import tqdm

from cogsite.errors import InputError
from revision.engine.conditions import CONDITIONS, DEFAULT_CONDITIONS, ORIGINAL, checked_conditions
from revision.engine.recipe import SETTINGS, Recipe, make_recipe
from revision.errors import as_input_errors
from revision.folders import check_paths, revise_into
from revision.installation import add_device_option
from revision.revising import reviser_for


class Command(BaseCommand):
    help = "Revise photographs. Writes DIR/<name>/<condition>.png and DIR/report.json."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("photographs", nargs="+", type=Path, metavar="PHOTO")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--variants",
            type=lambda text: [name.strip() for name in text.split(",") if name.strip() != ORIGINAL],
            default=list(DEFAULT_CONDITIONS),
            help=f"conditions, from {', '.join(CONDITIONS)} (default: {','.join(DEFAULT_CONDITIONS)})",
        )
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--maps", action="store_true", help="also draw the fields, edges and marginals")
        add_device_option(parser)
        parser.add_argument("--batch-size", type=int, help="photographs at once (default: by device)")
        group = parser.add_argument_group("settings", "Each one that is left out takes the preset's value.")
        for name, setting in SETTINGS.items():
            choices = setting.metadata.get("choices")
            kind = {"choices": list(choices)} if choices else {"type": setting.type, "metavar": "N"}
            group.add_argument(f"--{name.replace('_', '-')}", help=setting.metadata["about"], **kind)
        parser.set_defaults(preset=Recipe.preset)

    def handle(self, *args: Any, **options: Any) -> None:
        paths, out, seed = options["photographs"], options["out"], options["seed"]
        check_paths(paths, out)
        if options["batch_size"] is not None and options["batch_size"] < 1:
            raise InputError("--batch-size must be at least 1.")
        with as_input_errors():
            conditions = checked_conditions(options["variants"])
            recipe = make_recipe(**{name: options[name] for name in SETTINGS})
        reviser = reviser_for(recipe, options["device"])
        reviser.batch_size = options["batch_size"] or reviser.batch_size
        out.mkdir(parents=True, exist_ok=True)

        done, failed = {}, {}
        written = revise_into(
            out, paths, reviser, conditions=conditions, seed=seed, with_maps=options["maps"]
        )
        for path, figures in tqdm(written, "Revising", len(paths), unit="photograph", disable=None):
            try:
                done[path.stem] = figures.result()
            except (InputError, OSError) as error:
                failed[str(path)] = str(error)
                tqdm.write(f"{path}: {error}", file=self.stderr)
                continue
            for condition, result in done[path.stem].items():
                for flag in result["flags"]:
                    tqdm.write(f"{path}: {condition} {flag}.", file=self.stderr)
        results = [result for figures in done.values() for result in figures.values()]
        report = {
            "marginals": sum(result["marginals"] for result in results),
            "optimise_seconds": sum(result["optimise_seconds"] for result in results),
            "device": str(reviser.device),
            "batch_size": reviser.batch_size,
            "seed": seed,
            "recipe": recipe.to_dict(),
            "flagged": [name for name, figures in done.items() if any(r["flags"] for r in figures.values())],
            "photographs": done,
            "failed": failed,
        }
        (out / "report.json").write_text(json.dumps(report, indent=2) + "\n")
        self.stdout.write(f"Revised {len(done)} of {len(paths)} into {out}.")
        if failed:
            raise InputError(f"{len(failed)} could not be revised. The reasons are above.")

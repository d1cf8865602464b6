"""`cogsite analyse concepts` and `cogsite analyse marginals`."""

from __future__ import annotations

from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from analysis.concepts.images import Group, check_group_size, network_view
from cogsite.errors import InputError
from revision.engine.concepts.settings import (
    DEFAULT_REGIONS,
    LAYERS,
    MAX_CONTEXT_PERCENT,
    MAX_REGIONS,
    MIN_REGIONS,
    RELU_SIDES,
    MarginalSettings,
)
from revision.errors import as_input_errors
from revision.installation import add_device_option
from studies.stimuli.imaging import limits
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.formats import ALLOWED_FORMATS


def add_parsers(analyses: _SubParsersAction[Any]) -> None:
    def add(
        name: str, about: str, analyse: Callable[[Mapping[str, Any]], dict[str, bytes]]
    ) -> ArgumentParser:
        parser = analyses.add_parser(name, help=about, description=about)
        parser.set_defaults(analyse=analyse)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
        parser.add_argument("--title", help="the report's title")
        add_device_option(parser)
        return parser

    parser = add("concepts", "Exact Harsanyi dividends and Shapley values of an image's regions.", _concepts)
    parser.add_argument("image", type=Path, metavar="IMAGE")
    parser.add_argument(
        "--regions",
        type=int,
        default=DEFAULT_REGIONS,
        choices=range(MIN_REGIONS, MAX_REGIONS + 1),
        metavar="N",
        help=f"{MIN_REGIONS} to {MAX_REGIONS} (default: %(default)s)",
    )
    parser.add_argument(
        "--relu",
        choices=RELU_SIDES,
        default=RELU_SIDES[0],
        help="read the layer after or before its ReLU (default: %(default)s)",
    )

    about = "Compare the marginals of images with those of other images (tau) or of a blurred copy (kappa)."
    parser, default = add("marginals", about, _marginals), MarginalSettings()
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="IMAGE", help="image files, or folders of them"
    )
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--against", nargs="+", type=Path, metavar="IMAGE", help="the second group")
    other.add_argument(
        "--blur",
        type=float,
        default=default.blur_sigma_px,
        metavar="SIGMA",
        help="of the blurred copy, in pixels at 224 x 224 (default: %(default)s)",
    )
    parser.add_argument("--paired", action="store_true", help="images of the same name are one photograph")
    parser.add_argument("--layer", choices=LAYERS, default=default.layer, help="(default: %(default)s)")
    parser.add_argument(
        "--context-sizes",
        nargs="+",
        type=int,
        default=default.context_percents,
        metavar="PERCENT",
        help=f"shares of the patches, 1 to {MAX_CONTEXT_PERCENT}; by default %(default)s",
    )
    parser.add_argument(
        "--contexts", type=int, default=default.contexts, help="per image and size (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=default.seed)


def _concepts(options: Mapping[str, Any]) -> dict[str, bytes]:
    image = _read(options["image"])

    from analysis.concepts.decomposition import analyse_concepts

    with _progress_bar("Concepts") as on_progress:
        return analyse_concepts(
            image,
            title=options["title"] or f"Concepts in {options['image'].name}",
            regions=options["regions"],
            relu=options["relu"],
            device=options["device"],
            on_progress=on_progress,
        )


def _marginals(options: Mapping[str, Any]) -> dict[str, bytes]:
    with as_input_errors():
        chosen = MarginalSettings(
            layer=options["layer"],
            context_percents=options["context_sizes"],
            contexts=options["contexts"],
            blur_sigma_px=options["blur"],
            seed=options["seed"],
        )
    images = _group(options["images"])
    against = _group(options["against"]) if options["against"] else None
    if against and against.label == images.label:
        images, against = Group("first group", images.images), Group("second group", against.images)

    from analysis.concepts.comparison import analyse_marginals

    with _progress_bar("Marginals") as on_progress:
        return analyse_marginals(
            images,
            against,
            paired=options["paired"],
            title=options["title"]
            or f"{images.label} against {against.label if against else 'a blurred copy'}",
            settings=chosen,
            device=options["device"],
            on_progress=on_progress,
        )


def _group(given: Sequence[Path]) -> Group:
    """Named after the files, or after their folders where `cogsite revise` gave them all one name."""
    paths = [file.absolute() for path in given for file in (_images_in(path) if path.is_dir() else [path])]
    stems, folders = [path.stem for path in paths], [path.parent.name for path in paths]
    if len(set(stems)) == 1 < len(paths):
        label, names = stems[0], folders
    else:
        label, names = folders[0] if len(set(folders)) == 1 else "images", stems
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    images = {name: network_view(_read(path)) for name, path in zip(names, paths, strict=True)}
    check_group_size(label if paths else str(given[0]), len(images))
    return Group(label, images)


def _images_in(folder: Path) -> list[Path]:
    suffixes = [suffix for suffix, name in Image.registered_extensions().items() if name in ALLOWED_FORMATS]
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes)


def _read(path: Path) -> Image.Image:
    try:
        if path.stat().st_size > limits.MAX_IMAGE_BYTES:
            raise InputError(limits.FILE_TOO_LARGE)
        return decode(path.read_bytes()).image
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def _progress_bar(name: str) -> Iterator[Callable[[float], None]]:
    with tqdm(total=1000, desc=name, disable=None, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda share: bar.update(round(1000 * share) - bar.n)

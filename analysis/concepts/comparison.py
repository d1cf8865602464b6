"""From groups of images to the result files of appendix I. The admin and the command both call this."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from itertools import count

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from analysis.concepts.design import Design
from analysis.concepts.distributions import MEASURES, Difference, Floats, compare_distributions
from analysis.concepts.images import Group, check_group_size, check_pairs, pixel_hash
from analysis.concepts.report.marginal_figures import marginal_charts
from analysis.concepts.report.marginal_page import marginal_page
from analysis.reports.figures import font_warnings
from analysis.reports.result_files import result_files
from cogsite.common.wording import counted
from revision.engine.concepts.marginal_sizes import MarginalMeter
from revision.engine.concepts.settings import MarginalSettings
from revision.engine.marginals.sampling import generator_for
from revision.engine.networks.devices import choose_device, describe_device
from revision.errors import as_input_errors
from revision.installation import weights_folder

FEW_IMAGES = 10


def analyse_marginals(
    images: Group,
    against: Group | None,
    *,
    paired: bool,
    title: str,
    settings: MarginalSettings,
    device: str,
    on_progress: Callable[[float], None],
) -> dict[str, bytes]:
    """Tau, `images` minus `against`; or without those kappa, a blurred copy minus `images`.

    Returns the tables, figures, `summary.json` and `report.html` by file name.
    """
    first, second = (images, against) if against else (blurred(images, settings.blur_sigma_px), images)
    paired = paired or not against
    for group in (second, first):
        check_group_size(group.label, len(group.images))
    if paired:
        check_pairs(first.images, second.images)
    # A pair shares its contexts, so that only the pictures differ within it.
    sides = [(first, _keys(second if paired else first)), (second, _keys(second))]
    with as_input_errors():
        chosen = choose_device(device)
        measured = _measure(sides, settings, MarginalMeter(settings, chosen, weights_folder()), on_progress)
    rng = generator_for(settings.seed, "", "shuffles")
    difference = compare_distributions(
        measured[0], measured[1], settings.context_sizes, paired=paired, rng=rng
    )

    design = Design(
        statistic="tau" if against else "kappa",
        labels=(first.label, second.label),
        images=(len(first.images), len(second.images)),
        paired=paired,
        settings=settings,
    )
    warnings = _warnings(first, second, paired=paired) + font_warnings(design.labels)
    charts = marginal_charts(design, difference)
    page = marginal_page(
        design, difference, charts, title=title, warnings=warnings, **describe_device(chosen)
    )
    tables = {
        design.statistic: difference.bins,
        "measures": difference.measures,
        "images": _image_table(sides, difference, settings),
    }
    summary = {
        **asdict(design),
        "p_any_difference": difference.p,
        **{name: difference.overall(name).to_dict() for name in MEASURES},
        "warnings": warnings,
        **describe_device(chosen),
    }
    return result_files(page, tables, charts, summary, simulated=False)


def blurred(group: Group, sigma_px: float) -> Group:
    arrays = {
        name: cv2.GaussianBlur(np.array(image), (0, 0), sigma_px) for name, image in group.images.items()
    }
    return Group("Blurred copy", {name: Image.fromarray(array) for name, array in arrays.items()})


def _keys(group: Group) -> dict[str, str]:
    """What seeds each image's contexts. In that order, so that names and listing order change no result."""
    hashes = {name: pixel_hash(image) for name, image in group.images.items()}
    return dict(sorted(hashes.items(), key=lambda item: item[::-1]))


def _measure(
    sides: list[tuple[Group, dict[str, str]]],
    settings: MarginalSettings,
    meter: MarginalMeter,
    on_progress: Callable[[float], None],
) -> list[Floats]:
    total = sum(len(keys) for _, keys in sides) * len(settings.context_sizes) * settings.contexts
    done = count(1)

    def advance() -> None:
        on_progress(next(done) / total)

    return [
        np.stack([meter.measure(np.array(group.images[name]), key, advance) for name, key in keys.items()])
        for group, keys in sides
    ]


def _image_table(
    sides: list[tuple[Group, dict[str, str]]], difference: Difference, settings: MarginalSettings
) -> pd.DataFrame:
    rows = [
        (side, name, size)
        for side, (_, keys) in zip(("first", "second"), sides, strict=True)
        for name in keys
        for size in settings.context_sizes
    ]
    values = pd.DataFrame(difference.per_image.reshape(len(rows), -1), columns=MEASURES)
    return pd.DataFrame(rows, columns=["group", "image", "context_size"]).join(values)


def _warnings(first: Group, second: Group, *, paired: bool) -> list[str]:
    warnings = []
    if (fewest := min(len(first.images), len(second.images))) < FEW_IMAGES:
        warnings.append(
            f"With {fewest} images on a side the intervals are rough, and even a large difference can go "
            "undetected. Fewer than 6 pairs, or 4 images a side, cannot show one at all."
        )
    pools = [[first], [second]] if paired else [[first, second]]
    uses = [Counter(pixel_hash(image) for group in pool for image in group.images.values()) for pool in pools]
    if repeated := max(sum(times > 1 for times in counts.values()) for counts in uses):
        warnings.append(
            f"The tests take the images to be different photographs, but found {counted(repeated, 'image')} "
            "more than once."
        )
    return warnings

"""How far each condition moves the losses, on contexts that the engine never saw, for every photograph.

python -m benchmarks.revision.effect --out sets
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.revision.setup import make_parser, mean_for, read_photos, revise_all, reviser_for, verdict
from revision.engine.conditions import CONDITIONS, DEFAULT_CONDITIONS
from revision.engine.marginals.losses import losses
from revision.engine.marginals.sampling import generator_for
from revision.engine.networks.devices import running_on
from revision.engine.results import Revised
from revision.engine.reviser import Original, Reviser

MIN_MEAN_CHANGE = 0.08
MARGINALS_PER_CONTEXT = 98


def fresh_changes(
    reviser: Reviser, photos: list[Original], sets: list[dict[str, Revised]], contexts: int, seed: int
) -> NDArray[np.float64]:
    """(photographs, conditions, 2): the relative change in Loss1 and in -Loss2."""
    changes, mean = [], mean_for(reviser, photos)
    with running_on(reviser.device):
        for photo, results in zip(photos, sets, strict=True):
            batch = reviser.batch_of([photo.image], mean)
            generator = generator_for(seed, photo.content_hash, "benchmark")
            samples = batch.draw([generator], contexts, 1, MARGINALS_PER_CONTEXT)
            images = [photo.image, *(result.image for result in results.values())]
            values = [batch.measure(batch.at_working_size([image]), samples) for image in images]
            both = np.array([losses(each, reviser.recipe)[0].tolist() for each in values])
            changes.append(both[1:] / both[0] - 1)
    return np.array(changes)


def measure(reviser: Reviser, photos: list[Original], options: argparse.Namespace) -> bool:
    conditions = list(dict.fromkeys([*DEFAULT_CONDITIONS, *options.conditions]))
    sets = revise_all(reviser, photos, options.seed, conditions)
    changes = fresh_changes(reviser, photos, sets, options.contexts, options.seed)
    measures = [[result.measures for result in results.values()] for results in sets]
    least = reviser.recipe.least_difference
    flagged = [
        sum(bool(results[name].measures.flags(name, least)) for results in sets) for name in conditions
    ]

    def row(label: str, values: object, form: str) -> None:
        print(f"  {label:28}" + "".join(format(value, form).rjust(11) for value in np.array(values)))

    row("change in -Loss2", conditions, "")
    for photo, values in zip(photos, changes[..., 1], strict=True):
        row(photo.content_hash, values, "+.1%")
    row("mean", changes[..., 1].mean(0), "+.1%")
    row("lowest", changes[..., 1].min(0), "+.1%")
    row("highest", changes[..., 1].max(0), "+.1%")
    row("mean change in Loss1", changes[..., 0].mean(0), "+.1%")
    row("mean difference, of 255", np.mean([[each.difference for each in one] for one in measures], 0), ".1f")
    row("flagged", flagged, "d")
    if matches := [list(each.match.values()) for one in measures for each in one if each.match]:
        _, wanted, reached = np.moveaxis(np.array(matches), 2, 0)
        print(f"  the control's worst miss of a quality: {np.abs(reached / wanted - 1).max():.1%}")
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        for photo, results in zip(photos, sets, strict=True):
            strip = np.hstack([photo.image, *(result.image for result in results.values())])
            Image.fromarray(strip).save(options.out / f"{photo.content_hash}-{reviser.recipe.backbone}.png")

    up, down = changes[:, :2, 1].T
    ordered = verdict(f"in order on all {len(photos)} photographs", up.min() > 0 > down.max())
    far = min(up.mean(), -down.mean()) >= MIN_MEAN_CHANGE
    return verdict(f"at least {MIN_MEAN_CHANGE:.0%} each way on average", far) and ordered


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--contexts", type=int, default=8)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--out", type=Path, help="save the original and each condition side by side here")
    options = parser.parse_args()
    photos = read_photos(options.photos)
    passed = [measure(reviser_for(backbone, options), photos, options) for backbone in options.backbones]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())

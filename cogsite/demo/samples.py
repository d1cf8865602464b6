"""The colour photographs that scikit-image and scikit-learn install, with their credits."""

from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

_FOLDERS = {"scikit-image": "skimage/data", "scikit-learn": "sklearn/datasets/images"}
_PHOTOGRAPHS = [
    ("scikit-image", "chelsea.png", "Stefan van der Walt, CC0"),
    ("scikit-learn", "flower.jpg", "vultilion and danielbuechele on Flickr, CC BY 2.0"),
    ("scikit-image", "coffee.png", "Rachel Michetti, courtesy of Pikolo Espresso Bar, CC0"),
    ("scikit-learn", "china.jpg", "danielbuechele on Flickr, CC BY 2.0"),
    ("scikit-image", "astronaut.png", "NASA, public domain"),
    ("scikit-image", "motorcycle_left.png", "Scharstein and colleagues, Middlebury 2014 stereo data sets"),
    ("scikit-image", "rocket.jpg", "SpaceX, public domain"),
    ("scikit-image", "hubble_deep_field.jpg", "NASA, public domain"),
]


def photographs() -> Iterator[tuple[Path, str]]:
    for package, name, credit in _PHOTOGRAPHS:
        path = distribution(package).locate_file(f"{_FOLDERS[package]}/{name}")
        yield Path(str(path)), f"{credit}; from {package}"

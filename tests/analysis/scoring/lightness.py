"""Scorers as another package would provide them: one that works, and several that do not."""

from PIL import ImageStat

from analysis.scoring.plugins import Scorer


def mean_greys(images):
    return [ImageStat.Stat(image.convert("L")).mean[0] for image in images]


def load(device):
    return Scorer("lightness", "The mean grey level.", mean_greys, threshold=100)


def short(device):
    return Scorer("short", "", lambda images: mean_greys(images)[1:])


def undefined(device):
    return Scorer("undefined", "", lambda images: [float("nan")] * len(images))


def bare(device):
    return mean_greys

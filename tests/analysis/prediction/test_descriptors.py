import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from analysis.features.artistic import artistic_measures
from analysis.features.cache import FeatureCache
from analysis.features.describing import DESCRIPTORS, Describer, square_pixels
from analysis.features.folds import assign_folds, related_groups
from analysis.features.gist import gist
from analysis.features.learners import sources_of
from analysis.features.natural import bessel_k_form
from analysis.features.pictures import Picture
from analysis.features.spaces import Space
from analysis.features.textures import outline
from analysis.prediction.methods import build_method
from analysis.prediction.settings import Settings
from cogsite.errors import InputError
from tests.analysis.prediction.plain_gist import plain_gist
from tests.analysis.prediction.scenes import scene
from tests.support.builders import encoded, photograph


def photo(index=0):
    return Image.open(photograph(index)).convert("RGB")


def test_the_papers_four_groups_have_599_values(workspace, scenes):
    spaces = build_method("kernel_sum", Settings()).spaces
    features = workspace.describer([]).describe(scenes[0], sources_of(spaces))
    sizes = {name: Space.fit(name, features, np.random.default_rng(0)).training.shape[1] for name in spaces}
    assert sizes == {"natural": 72, "artistic": 12, "gist": 512, "weird": 3}


def test_gist_is_within_one_percent_of_its_definition():
    pixels = square_pixels(photo())
    plain = plain_gist(pixels)
    assert np.linalg.norm(gist(pixels) - plain) < 0.01 * np.linalg.norm(plain)


@pytest.mark.parametrize("scale", range(4))
def test_gist_finds_the_size_and_direction_of_stripes(scale):
    wave = 128 + 40 * np.sin(2 * np.pi * 0.3 / 1.85**scale * np.arange(256))
    upright = np.tile(wave[None, :, None], (256, 1, 3)).astype(np.uint8)
    for pixels, orientation in ((upright, 0), (upright.transpose(1, 0, 2).copy(), 4)):
        assert gist(pixels).reshape(32, 16).mean(axis=1).argmax() == 8 * scale + orientation


def test_bessel_k_form_recovers_known_parameters():
    rng = np.random.default_rng(0)
    sample = rng.normal(size=400_000) * np.sqrt(rng.gamma(0.7, 20, 400_000))
    assert bessel_k_form(sample) == pytest.approx((0.7, 20), rel=0.06)


def test_artistic_measures_notice_blur_contrast_and_brightness():
    image = photo()
    sharp, blurred, dim = (
        artistic_measures(square_pixels(each))
        for each in (
            image,
            image.filter(ImageFilter.GaussianBlur(8)),
            ImageEnhance.Brightness(image).enhance(0.5),
        )
    )
    assert (blurred[8:10] < sharp[8:10]).all()
    assert dim[10:] == pytest.approx(sharp[10:] / 2, abs=0.02)


@pytest.mark.parametrize("colour", ["black", "white", "red"])
def test_a_single_pixel_has_finite_features(colour):
    pixels = square_pixels(Image.new("RGB", (1, 1), colour))
    assert [name for name, describe in DESCRIPTORS.items() if not np.isfinite(describe(pixels)).all()] == []


def test_the_cache_knows_an_image_by_its_content(tmp_path, scenes):
    first, second = scenes[0][:2]
    describer = Describer(FeatureCache(tmp_path / "cache"), {}, "cpu")
    computed = describer.describe([first], ["gist"])["gist"][0]
    renamed = Picture("other.png", first.digest, lambda: pytest.fail("The image was read again."))
    replaced = Picture.from_bytes(first.name, second.read())
    again = describer.describe([renamed, replaced], ["gist"])["gist"]
    assert np.array_equal(again[0], computed)
    assert not np.allclose(again[1], computed)


def test_a_damaged_cache_says_what_to_do(tmp_path):
    (tmp_path / "cache").write_bytes(encoded(Image.new("RGB", (99, 99))))
    with pytest.raises(InputError, match="delete that file"):
        FeatureCache(tmp_path / "cache").get("gist", ["a"])


def test_versions_of_a_photograph_are_grouped_by_their_outline():
    edited = ImageEnhance.Color(photo().filter(ImageFilter.GaussianBlur(3))).enhance(1.8).resize((300, 200))
    outlines = np.array(
        [outline(square_pixels(each)).ravel() for each in (photo(), photo(1), edited, photo(2))]
    )
    assert list(related_groups([range(4)], outlines)) == [0, 1, 0, 2]


def test_labellings_chain_into_groups():
    assert list(related_groups([list("aabcd"), list("vwwxy")])) == [0, 0, 0, 1, 2]


def test_folds_keep_groups_whole_and_share_out_a_rare_class():
    groups = np.repeat(np.arange(40), 3)
    folds = assign_folds(groups, 5, seed=1, values=1.0 * (groups[:, None] < 5))
    assert (folds.reshape(40, 3) == folds[::3, None]).all()
    assert np.ptp(np.bincount(folds)) <= 6
    assert sorted(folds[:15:3]) == [0, 1, 2, 3, 4]


def test_descriptors_give_what_saved_predictors_were_trained_on():
    """A descriptor that is to give other values needs a new name, and the old one has to stay."""
    released = {
        "natural": 2.391,
        "artistic": 1.393,
        "gist": 0.00996,
        "pooled_sift": 0.0429,
        "dense_sift": 0.04314,
        "hog_blocks": 0.1214,
        "lbp": 0.09846,
        "miniature": 132.3,
        "outline": 0.02829,
    }
    for name, checksum in released.items():
        values = np.abs(DESCRIPTORS[name](square_pixels(scene(0)))).ravel()
        assert np.average(values, weights=np.arange(values.size) % 7 + 1) == pytest.approx(
            checksum, rel=2e-3
        ), name


def test_folds_have_nearly_the_same_mean_rating():
    values = np.random.default_rng(0).random((200, 2))
    folds = assign_folds(np.arange(200), 5, seed=0, values=values)
    # At random, the means of 40 such values would span about 0.1.
    assert (np.ptp([values[folds == fold].mean(axis=0) for fold in range(5)], axis=0) < 0.04).all()

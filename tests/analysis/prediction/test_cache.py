import numpy as np
import pytest

from analysis.features.cache import FeatureCache
from analysis.prediction.installed_cache import cache_file
from studies.models import Collection
from tests.support.builders import admin_url, make_images, picture, run_jobs, upload

VECTOR = np.arange(5000, dtype=np.float32)


@pytest.fixture
def cache(settings, tmp_path):
    settings.COGSITE_HOME = tmp_path
    return FeatureCache(cache_file())


def test_the_oldest_features_make_room_and_the_file_stops_growing(tmp_path):
    cache, digests = FeatureCache(tmp_path / "cache", max_bytes=300_000), list(map(str, range(60)))
    for digest in digests:
        cache.put({("gist", digest): VECTOR})
    kept = cache.get("gist", digests)
    assert len(kept) >= 10
    assert list(kept) == digests[-len(kept) :]
    assert cache.path.stat().st_size < cache.max_bytes + 2 * VECTOR.nbytes


def test_features_larger_than_the_whole_cache_are_not_kept(tmp_path):
    cache = FeatureCache(tmp_path / "cache", max_bytes=1)
    cache.put({("gist", "a"): VECTOR})
    assert cache.get("gist", ["a"]) == {}


def test_features_go_with_the_last_copy_of_their_image(admin, project, cache):
    three, _, _ = (make_images(project, count) for count in (3, 2, 2))
    digests = [*three.stimuli.values_list("content_hash", flat=True), "from the command line"]
    cache.put({("miniature", digest): VECTOR + number for number, digest in enumerate(digests)})
    assert VECTOR[2500:2510].tobytes() in cache.path.read_bytes()

    admin.post(admin_url(three, "delete"), {"post": "yes"})
    assert list(cache.get("miniature", digests)) == [*digests[:2], digests[3]]
    admin.post(admin_url(project, "delete"), {"post": "yes"})
    assert list(cache.get("miniature", digests)) == [digests[3]]
    cache.forget(digests)
    assert VECTOR[2500:2510].tobytes() not in cache.path.read_bytes()


def test_features_go_with_an_image_that_is_deleted_or_replaced(admin, project, cache):
    images = make_images(project, 3)
    deleted, replaced, kept = images.stimuli.all()
    digests = [each.content_hash for each in (deleted, replaced, kept)]
    cache.put({("miniature", digest): VECTOR for digest in digests})
    admin.post(admin_url(images, "delete_image", deleted.pk), {"post": ""})
    admin.post(admin_url(images, "replace_image", replaced.pk), {"file": upload("new.png", picture())})
    run_jobs()
    assert list(cache.get("miniature", digests)) == [kept.content_hash]


def test_a_damaged_cache_does_not_stop_a_deletion(admin, project, cache, caplog):
    images = make_images(project, 1)
    cache.path.parent.mkdir()
    cache.path.write_bytes(b"not a database" * 99)
    assert admin.post(admin_url(images, "delete"), {"post": "yes"}).status_code == 302
    assert not Collection.objects.exists()
    assert "delete that file" in caplog.text

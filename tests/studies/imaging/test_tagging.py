from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from studies import design
from studies.blocks import TYPES
from studies.stimuli.imaging.encoding import encode_display
from studies.stimuli.imaging.tagging import PROFILE_SEGMENT, tagged_as_srgb
from tests.studies.imaging.samples import picture
from tests.support.builders import Visitor, admin_url, make_images, rating_study


def opened(jpeg):
    return Image.open(BytesIO(jpeg))


def test_tagging_adds_a_small_srgb_profile_and_keeps_every_pixel():
    bare = encode_display(picture())
    tagged = tagged_as_srgb(bare)
    assert opened(tagged).tobytes() == opened(bare).tobytes()
    assert [name for name, _ in opened(tagged).applist] == ["APP0", "APP2"]
    assert len(tagged) - len(bare) < 700

    colours = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    profile = BytesIO(opened(tagged).info["icc_profile"])
    assert (
        ImageCms.profileToProfile(colours, profile, ImageCms.createProfile("sRGB")).tobytes()
        == colours.tobytes()
    )


def test_the_admin_shows_images_tagged_as_participants_get_them(admin, triples):
    stimulus = triples.stimuli.first()
    for size, file in (("small", stimulus.thumbnail), ("large", stimulus.display)):
        assert admin.get(admin_url(triples, "image", stimulus.pk, size)).content == tagged_as_srgb(
            file.read()
        )


def test_photographs_plates_and_cards_all_reach_a_participant_with_one_tag(project):
    study = rating_study(make_images(project, 1), attention_checks=1, exposure_ms=100)
    design.add_block(study, "screening", {"colour_vision": False}, by="")
    design.set_state(study, "open", by="")
    visitor = Visitor(study).enrol()
    sent = [
        (visitor.image(trial.number, position).content, TYPES[trial.block.kind].image(trial, position))
        for trial in visitor.row.trials.all()
        for position in range(TYPES[trial.block.kind].image_count(trial))
    ]
    # Four plates, then a photograph and an attention card, each with what follows its exposure.
    assert len(sent) == 8
    for tagged, bare in sent:
        assert opened(tagged).info["icc_profile"] in PROFILE_SEGMENT
        assert tagged.replace(PROFILE_SEGMENT, b"", 1) == bare

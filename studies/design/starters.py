"""Keep the texts that a study started with in the study's language."""

import re
from collections.abc import Iterator

from cogsite.common.wording import listed, name_some
from studies.blocks import TYPES
from studies.models import Block, Study
from studies.projects.attribute_library import starter_attributes
from studies.words import ENGLISH_STARTERS, in_language, words

# Anything shorter could be another language's too.
TELLING_WORDS = 4


def follow_language(study: Study) -> None:
    """Translate the starters that nobody has reworded. The caller has locked the unfrozen study."""
    study.title = in_language(study.title, study.language)
    study.save(update_fields=["title"])
    for block in study.blocks.all():
        type_ = TYPES[block.kind]
        block.title = in_language(block.title, study.language)
        block.text = in_language(block.text, study.language)
        for name in type_.worded_settings:
            block.settings[name] = in_language(type_.settings(block)[name], study.language)
        block.save(update_fields=["title", "text", "settings"])


def english_left(study: Study, blocks: list[Block]) -> Iterator[str]:
    """Advice on each place where participants of a study in another language would read our English."""
    if study.language == "en":
        return
    language = words(study.language)["language"].partition(" (")[0]
    if _is_english(study.title):
        yield f"The study is in {language}, but its title for participants is still in English."
    for block in blocks:
        if parts := list(_english_parts(block)):
            yield f"The study is in {language}, but “{block}” still has English in {listed(parts)}."


def _english_parts(block: Block) -> Iterator[str]:
    type_ = TYPES[block.kind]
    if _is_english(block.title):
        yield "its heading"
    if _is_english(block.text):
        yield "its text"
    for name in type_.worded_settings:
        if _is_english(type_.settings(block)[name]):
            yield f"the {str(type_.form.base_fields[name].label).lower()}"
    if asked := type_.attributes(block).items():
        library = {text for each in starter_attributes() for text in (each.question, each.anchors) if text}
        if keys := [key for key, copy in asked if library & {copy["question"], copy["anchors"]}]:
            yield f"the question or anchors of {name_some(keys)} (see the project’s attributes)"


def _is_english(text: str) -> bool:
    """Whether it is an English starter, or has kept a sentence of one."""
    text = " ".join(text.split())
    sentences = (each for starter in ENGLISH_STARTERS.values() for each in re.split(r"\.\s", starter))
    telling = (each.strip() for each in sentences if len(each.split()) >= TELLING_WORDS)
    return text in ENGLISH_STARTERS.values() or any(sentence in text for sentence in telling)

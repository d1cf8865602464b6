"""The attributes that a new project starts with: those of the fusion paper's table 1, and three more."""

from studies.models import Attribute, Project

_HOW_MUCH = "Not at all\nSlightly\nModerately\nVery\nExtremely"
_AMOUNT = "Not at all\nA little\nSomewhat\nQuite a lot\nVery much"

_DEGREES = {
    "exciting": "How exciting is this picture?",
    "interesting": "How interesting is this picture?",
    "natural_lighting": "How natural does the light look?",
    "natural_colour": "How natural do the colours look?",
    "natural_objects": "How natural do the things in the picture look?",
    "natural_combination": "How usual is it to find these things together?",
    "common_perspective": "How ordinary is the point of view?",
    "familiar_scene": "How familiar is this kind of scene to you?",
    "familiar_objects": "How familiar are the things in the picture to you?",
    "strange": "How strange is this picture?",
    "mysterious": "How mysterious is this picture?",
    "neat": "How tidy is the place shown?",
    "clean": "How clean is the place shown?",
    "colourful": "How colourful is this picture?",
    "aesthetic": "How beautiful is this picture?",
    "frightening": "How frightening is this picture?",
    "arousing": "How stirring is this picture?",
    "funny": "How funny is this picture?",
    "engaging": "How absorbing is this picture?",
    "peaceful": "How peaceful is this picture?",
    "striking": "How striking is this picture?",
}
_AMOUNTS = {
    "storyline": "How much does this picture tell a story?",
    "colour_harmony": "How much do the colours suit each other?",
    "expert_photography": "How much does this look like a skilled photographer’s work?",
    "postcard": "How much does this look like a postcard?",
    "fine_details": "How much fine detail can you see?",
    "happy": "How much does this picture cheer you?",
    "sad": "How much does this picture sadden you?",
    "lot_going_on": "How much is happening in this picture?",
    "lot_to_say": "How much could you say about this picture?",
}
_POLES = {
    "sharp": ("Is the picture blurred or sharp?", "Blurred\nSharp"),
    "high_quality": ("How good is the picture’s quality?", "Poor\nExcellent"),
    "attractive": ("Is the picture dull or attractive?", "Dull\nAttractive"),
    "dynamic": ("Is the scene still or full of energy?", "Still\nFull of energy"),
    "open_space": ("Is the space enclosed or open?", "Enclosed\nOpen"),
    "empty_space": ("Is the space crowded or empty?", "Crowded\nEmpty"),
    "distant_view": ("How far away is what you see?", "Close up\nFar away"),
    "depth": ("Does the view look flat or deep?", "Flat\nDeep"),
    "symmetry": ("How far do the two halves mirror each other?", "Not at all\nExactly"),
    "pleasant": ("Is the scene unpleasant or pleasant?", "Unpleasant\nPleasant"),
    "striking_colours": ("Are the colours drab or eye-catching?", "Drab\nEye-catching"),
    "unusual": ("Is the scene everyday or out of the ordinary?", "Everyday\nOut of the ordinary"),
    "description_length": ("How long would a full description be?", "A few words\nA paragraph"),
    "realism": ("Does this look artificial or like a real photograph?", "Artificial\nReal"),
    "sentiment": ("Does the picture feel negative or positive?", "Negative\nPositive"),
}
_YES_NO = {
    "action": "Is someone or something doing anything?",
    "moving": "Is anything in motion?",
    "about_to_happen": "Does something seem about to happen?",
    "static": "Is everything at rest?",
}


def starter_attributes() -> list[Attribute]:
    formats = Attribute.Format
    return [
        *(Attribute(key=key, question=text, anchors=_HOW_MUCH) for key, text in _DEGREES.items()),
        *(Attribute(key=key, question=text, anchors=_AMOUNT) for key, text in _AMOUNTS.items()),
        *(
            Attribute(key=key, question=text, anchors=anchors, format=formats.BIPOLAR)
            for key, (text, anchors) in _POLES.items()
        ),
        *(
            Attribute(key=key, question=text, format=formats.YES_NO, minimum=0, maximum=1, cant_tell=True)
            for key, text in _YES_NO.items()
        ),
        Attribute(
            key="interestingness",
            question="How much does this picture hold your attention?",
            format=formats.SLIDER,
            minimum=0,
            maximum=100,
            anchors="Not at all\nCompletely",
        ),
    ]


def preload(project: Project) -> None:
    attributes = starter_attributes()
    for attribute in attributes:
        attribute.project = project
    Attribute.objects.bulk_create(attributes)

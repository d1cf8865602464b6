"""Questions about the participant. Every one can be left unanswered."""

from dataclasses import dataclass
from typing import Any

from django import forms

from cogsite.errors import InputError
from studies.blocks.base import BlockForm, BlockType, SimulatedParticipant
from studies.blocks.questionnaire.table import questionnaire_table
from studies.exports.answers import Selection
from studies.exports.table import Table
from studies.models import Block, Trial
from studies.words import ENGLISH_STARTERS, words

MAX_ANSWER_LENGTH = 2000
MAX_QUESTIONS = 20
OLDEST = 120
# Stored under these keys in every language. None is a number, and an empty list free text.
STANDARD: dict[str, list[str] | None] = {
    "age": None,
    "gender": ["woman", "man", "non_binary", "other"],
    "vision": ["normal", "corrected", "impaired"],
    "colour_blind": ["no", "yes", "unsure"],
    "comments": [],
}


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    type: str
    # (stored value, label)
    options: list[tuple[str, str]]

    def accepts(self, value: Any) -> bool:
        if self.type == "number":
            return type(value) is int and 0 <= value <= OLDEST
        if self.type == "choice":
            return any(value == stored for stored, _ in self.options)
        return isinstance(value, str) and len(value) <= MAX_ANSWER_LENGTH and "\0" not in value


class QuestionnaireForm(BlockForm):
    text = forms.CharField(widget=forms.Textarea({"rows": 3}), max_length=50_000, required=False)
    standard = forms.MultipleChoiceField(
        label="Standard questions",
        choices={key: words("en")[f"ask_{key}"] for key in STANDARD},
        initial=list(STANDARD),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    own = forms.CharField(
        label="Your own questions",
        initial="",
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 4}),
        help_text=(
            "One on each line. For a choice, add the options: Which hand do you write with? | Left | Right"
        ),
    )

    def clean(self) -> None:
        own = _own_questions(self.cleaned_data.get("own", ""))
        if not own and not self.cleaned_data.get("standard"):
            raise forms.ValidationError("Choose or write at least one question.")
        if len(own) > MAX_QUESTIONS:
            raise forms.ValidationError(
                f"A block can have {MAX_QUESTIONS} questions of your own. Add another block."
            )


def _own_questions(text: str) -> list[Question]:
    lines = [[part.strip() for part in line.split("|") if part.strip()] for line in text.splitlines()]
    return [
        Question(
            f"q{number}", text, "choice" if options else "text", [(option, option) for option in options]
        )
        for number, (text, *options) in enumerate(filter(None, lines), start=1)
    ]


class Questionnaire(BlockType):
    kind = "questionnaire"
    label = "Questionnaire"
    summary = "Demographics, comments and your own questions. Participants can skip any of them."
    form = QuestionnaireForm
    initial = {"title": ENGLISH_STARTERS["questionnaire_title"]}
    order = 80
    table_name = "questionnaire.csv"

    def questions(self, block: Block) -> list[Question]:
        settings, said = self.settings(block), words(block.study.language)
        standard = [
            Question(
                key,
                said[f"ask_{key}"],
                "number" if options is None else "choice" if options else "text",
                [(option, said[option]) for option in options or []],
            )
            for key, options in STANDARD.items()
            if key in settings["standard"]
        ]
        return sorted(
            standard + _own_questions(settings["own"]), key=lambda question: question.key == "comments"
        )

    def describe(self, block: Block) -> dict[str, Any]:
        limits = {"longest": MAX_ANSWER_LENGTH, "oldest": OLDEST}
        return super().describe(block) | limits | {"questions": list(map(vars, self.questions(block)))}

    def clean_answer(self, trial: Trial, answer: dict[str, Any]) -> dict[str, Any]:
        cleaned = {}
        for question in self.questions(trial.block):
            value = answer.get(question.key)
            if value is not None and not question.accepts(value):
                raise InputError(f"That is not an answer to “{question.key}”.")
            cleaned[question.key] = value
        return cleaned

    def table(self, selection: Selection) -> Table:
        return questionnaire_table(selection, self)

    def summarise(self, trial: Trial) -> tuple[str, str]:
        answer = trial.response.answer if hasattr(trial, "response") else {}
        return trial.block.title, "; ".join(
            f"{key}: {value}" for key, value in answer.items() if value is not None
        )

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        def invent(question: Question) -> Any:
            if question.options:
                return person.rng.choice(question.options)[0]
            return person.rng.randint(18, 70) if question.type == "number" else "Simulated answer"

        return {question.key: invent(question) for question in self.questions(trial.block)}

from django import forms

from studies import planning
from studies.blocks.goals import Power, amount_field


class RankingPlan(Power):
    label = "Ranking against chance"
    field_order = ["ratio", "set_size"]
    ratio = amount_field("Expected ratio", 0.4, "How often a condition takes the rank that you predict.")
    set_size = forms.IntegerField(label="Images in a set", initial=3, min_value=2, max_value=8)
    participant_sd = amount_field("Variation between participants", 0.5, "A standard deviation in logits.")
    set_sd = amount_field("Variation between sets", 0.5, "A standard deviation in logits.")

    def plan(self) -> tuple[int | None, str]:
        # The report corrects its verdict for every condition and rank.
        plan = planning.plan_ranking(tests=self.cleaned_data["set_size"] ** 2, **self.cleaned_data)
        return plan.participants, plan.message

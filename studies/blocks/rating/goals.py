from studies import planning
from studies.blocks.goals import Goal, Power, amount_field, count_field


class DifferencePlan(Power):
    label = "Difference in ratings"
    field_order = ["difference", "rating_sd"]
    difference = amount_field(
        "Expected difference between two conditions", 0.2, "In scale points, as are the rest."
    )
    rating_sd = amount_field("Noise in one rating", 1, "A standard deviation.")
    participant_sd = amount_field("Variation of the difference between participants", 0.3)
    set_sd = amount_field("Variation of the difference between sets", 0.3)

    def plan(self) -> tuple[int | None, str]:
        plan = planning.plan_rating_difference(**self.cleaned_data)
        return plan.participants, plan.message


class ReliabilityPlan(Goal):
    label = "Reliable image means"
    images = count_field("Images", 200)
    attributes = count_field("Attributes", 3)
    ratings_per_participant = count_field("Ratings by one participant", 180)
    single_rater = amount_field("Reliability of one rater", 0.25, "An ICC, from a pilot’s report.")
    target = amount_field("Reliability wanted for an image’s mean", 0.8)

    def plan(self) -> tuple[int | None, str]:
        plan = planning.plan_reliability(**self.cleaned_data)
        return (
            plan.participants,
            f"{plan.participants:,} usable participants give each image {plan.ratings_each} ratings.",
        )

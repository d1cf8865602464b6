from django.forms import model_to_dict

from cogsite.common.queries import Prepared
from studies.models import Participant
from tests.support.builders import Visitor


def test_a_prepared_query_gives_what_the_orm_does_for_each_calls_arguments(study):
    def build(study, token):
        return Participant.objects.filter(token__in=[token, "nobody’s"], kind="real", study=study)

    prepared = Prepared(build)
    for visitor in (Visitor(study).complete(), Visitor(study).enrol()):
        (row,) = prepared(study.pk, visitor.row.token)
        assert model_to_dict(row) == model_to_dict(visitor.row)
        assert row.enrolled_at == visitor.row.enrolled_at
        assert prepared(study.pk + 1, row.token) == []
    assert prepared(study.pk, "' OR ''='") == []

from tests.support.builders import Visitor


def test_a_visit_is_marked_listed_exported_and_unmarked(api, study):
    tester, url = Visitor(study).complete(), f"studies/{study.pk}"
    for body in ({"participant": tester.row.code}, {"participant": "nobody", "reason": "Mine"}):
        assert api.post(f"{url}/tests", body).status_code == 400
    mark = api.ok("post", f"{url}/tests", {"participant": tester.row.code, "reason": "Mine"})
    assert (mark["participant"], mark["reason"]) == (tester.row.code, "Mine")
    assert api.ok("get", f"{url}/tests")["results"] == [mark]
    assert api.ok("get", url)["frozen_at"] is None
    assert api.ok("get", f"{url}/exports/tests.csv").count(tester.row.code.encode()) == 5
    assert api.delete(f"tests/{mark['id']}").status_code == 204
    assert tester.row.included

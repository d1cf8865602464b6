import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.fusion.model_editing import PAPER_FACTORS, check_model, paper_template
from analysis.fusion.stats.syntax.model_text import ModelError, Relation, parse_model, rename_factors
from cogsite.errors import InputError

NAMES = ["a", "b", "c", "d", "e1", "f", "depth_of_field"]
PIECES = [
    *NAMES,
    "F",
    "G",
    "=~",
    "~~",
    "~",
    "+",
    "*",
    "NA",
    "0",
    "-1",
    "1e999",
    "1e-300",
    " ",
    "\n",
    ";",
    "#",
    *"()'\"?^/1p",
    ":=",
    "==",
    "<-",
    "equal(",
    "start(",
]


def test_reads_comments_continuations_and_fixed_values():
    text = "# title\nF =~ NA*a + -0.5*b +\n  c ! note\n  + 1e+1*d; F ~~ 1*F\nf + e1 ~ F"
    assert parse_model(text, NAMES) == [
        Relation("F", "=~", "a", freed=True),
        Relation("F", "=~", "b", -0.5),
        Relation("F", "=~", "c"),
        Relation("F", "=~", "d", 10.0),
        Relation("F", "~~", "F", 1.0),
        Relation("f", "~", "F"),
        Relation("e1", "~", "F"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "model <- '\n  F =~ a + p*b # it's first\n  q := 2*p\n'\n",
        'library(lavaan)\n# "My" model\nmy.model = "F =~ a + p*b; q := 2*p"; # done',
        "'F =~ a + p*b\r\nq := 2*p # last'",
        "m <- \N{LEFT SINGLE QUOTATION MARK}F =~ a + p*b\nq := 2*p\N{RIGHT SINGLE QUOTATION MARK}",
        r"m <- 'F =~ a + p*b # first \n q := 2*p'",
        r'm <- "F =~ a + label(\"p\")*b; q := 2*p"',
        "m <- 'F =~ a + label('p')*b; q := 2*p'",
        "F =\N{TILDE OPERATOR} a +\N{NO-BREAK SPACE}p\N{ASTERISK OPERATOR}b\rq := 2*p",
        "F = ~ a +\n\n p *\n b\nq :=\n 2\n * p",
    ],
)
def test_reads_a_model_however_it_is_wrapped(text):
    assert parse_model(text, NAMES) == [
        Relation("F", "=~", "a"),
        Relation("F", "=~", "b", label="p"),
        Relation("q", ":=", "2*p"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a ~ p*b + q*c\np == q^2", "Line 2.*nonlinear"),
        ("a ~ p*b + q*c\nr := p*q\nr == 0", "Line 3.*nonlinear"),
        ("a ~ p*b + q*c\nabs(p) == abs(q)", "nonlinear"),
        ("a ~ p*b + q*c\np == q\np == q + 1", "Line 3.*cannot hold"),
        ("F =~ l*a + b + c\nl == 2", "Line 2.*cannot hold"),
        ("a ~ b\na ~~ v*a\nv == -1", "Line 3.*below zero"),
        ('a ~ b + equal("a ~ d")*c', "Line 1.*a ~ d, which is not in the model"),
        ("F =~ a + b + c\nF ~ 1", "cannot determine.*F ~1"),
    ],
)
def test_check_explains_constraints_that_cannot_be_used(text, message):
    assert re.search(message, check_model(text, NAMES)["explanation"])


def test_attributes_match_whatever_their_case():
    assert parse_model("A ~ DepthOfField", NAMES) == [Relation("a", "~", "depth_of_field")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("F =~ a + depth_of_feld", "Did you mean “depth_of_field”"),
        ("\nF =~ a-b + c", "Line 2.*cannot read “a-b"),
        ("F = a + b", "exactly one of"),
        ("F =~ a + b +", "a name is missing"),
        ("F =~ a + b + a", "already in the model"),
        ("F =~ a + b\na ~ F", "already in the model"),
        ("a =~ b + c", "is an attribute"),
        ("a ~ a", "both sides"),
        ("a ~~ -1*a", "below zero"),
        ("a ~ b\nc ~ a\nab := a*b", "Line 3.*“a” is neither a label nor defined above"),
        ("a ~ p*b\nr := q\nq := p", "Line 2.*“q” is neither"),
        ("a ~ p*b\np := 2*p", "already a label"),
        ("a ~ p*b\n2*q := p", "one new name"),
        ("a ~ p*b\nq := pnorm(p)", r"Line 2.*pnorm\(\) is not supported"),
        ("a ~ p*b\nq := p[1]", "cannot read"),
        ("a ~ p*b\nq := (p", "cannot read"),
        ("a ~ p*b\nq := " + "p+" * 300 + "p", "200 terms at most"),
        ("a ~ p*b\nq := " + "-" * 5000 + "p", "200 terms at most"),
        ("a ~ p*b + q*b", "contradicts"),
        ("a ~ NA*b + 1*b", "contradicts"),
        ("a ~ (2*p)*b", "not a number"),
        ("F =~ a + 1", "only for an intercept"),
        ("a ~ 1\na ~ 0*1", "already in the model"),
        ("a ~ p*b\np > 0", "Line 2.*inequality"),
        ("a ~ p*b\np >= 0", "Line 2.*inequality"),
        ("F <~ a + b", "composites"),
        ("a | t1", "thresholds"),
        ("a ~*~ a", "scaling factors"),
        ("level: 1\na ~ b", "Line 1.*levels"),
        ("a ~ c(p, q)*b", "several groups"),
        ('efa("x")*F =~ a + b', "exploratory blocks"),
        ("a ~ b + c + b:c", "interactions"),
        ("a ~ lower(0)*b", r"lower\(\) is not supported"),
        ("a ~ b + c\n.p1. == .p2.", "automatic labels"),
        ("m <- 'a ~ b", "never closed"),
        ("m <- '\na ~ b\n'\nfit <- sem(m, d, std.lv = TRUE)", "Line 4.*R code is not run"),
        ("d <- read.csv('d.csv')\nm <- 'a ~ b'", "Line 1.*R code is not run"),
        ("m <- '\n\na ~ z\n'", "Line 3.*“z” is neither"),
        ("a ~ 1e999*b", "too large"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(ModelError, match=message):
        parse_model(text, NAMES)


def test_text_is_never_run(tmp_path):
    target = tmp_path / "made"
    call = f"open('{target}', 'w')"
    for text in (
        f"CONSTRAINT({call})",
        f"F =~ a + {call}*b",
        f"a ~ p*b; q := {call}",
        f"a ~ p*b; p == {call}",
    ):
        assert check_model(text, NAMES)["status"] == "mistyped"
    assert not target.exists()


@settings(max_examples=300, deadline=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=25).map("".join)))
def test_any_text_is_accepted_or_explained(text):
    result = check_model(text, NAMES)
    assert (result["status"] == "ok") == (not result["explanation"])


VALUES = st.one_of(st.none(), st.floats(allow_nan=False, allow_infinity=False))


@settings(max_examples=200, deadline=None)
@given(
    st.lists(
        st.builds(
            Relation,
            st.sampled_from("FG"),
            st.sampled_from(["=~", "~", "~~"]),
            st.sampled_from(NAMES),
            VALUES,
        ),
        unique_by=lambda relation: relation.cell,
        max_size=8,
    ),
    st.sampled_from(["\n", ";", " # F ~ x\r\n"]),
)
def test_written_relations_are_read_back_and_can_be_checked(relations, separator):
    relations = [Relation("F", "=~", "x"), Relation("G", "=~", "y"), *relations]
    text = separator.join(
        f"{r.lhs}{r.op}{'' if r.value is None else f'{r.value!r}*'}{r.rhs}" for r in relations
    )
    try:
        assert parse_model(text, [*NAMES, "x", "y"]) == relations
    except ModelError as error:
        assert "too large or too small" in str(error)
        assert any(r.value and not 1e-9 <= abs(r.value) <= 1e9 for r in relations)
    result = check_model(text, [*NAMES, "x", "y"])
    assert (result["status"] == "ok") == (not result["explanation"])


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("F =~ a + b + c", "ok"),
        ("F =~ a + b\nG =~ c + d", "ok"),
        ("F =~ a + b", "unidentified"),
        ("F =~ l*a + l*b", "ok"),
        ("a ~ p*b + q*c\np == q\nq == p", "ok"),
        ("F =~ NA*a + b + c + d", "unidentified"),
        ("F =~ a + b\nG =~ c + d\nF ~~ 0*G", "unidentified"),
        ("a ~ b\nb ~ a", "unidentified"),
        ("F =~ a + G\nG =~ b + F", "mistyped"),
        ("F =~ a + b + c\na ~~ 0*a\nb ~~ 0*b", "inadmissible"),
    ],
)
def test_check_needs_no_data(text, status):
    assert check_model(text, NAMES)["status"] == status


def test_renaming_keeps_comments_and_values():
    text = "e =~ a + 1e1*b + c  # e is first\nG =~ d + f\nG ~ e"
    renamed = rename_factors(text, {"e": "G", "G": "liking"}, NAMES)
    assert renamed == "G =~ a + 1e1*b + c  # e is first\nliking =~ d + f\nliking ~ G"


def test_renaming_follows_equal_and_leaves_labels_and_r_code():
    text = """F <- 'F =~ a + F*b + equal("F =~ b")*c + label("F")*d\nF ~ 0*1\nq := 2*F'"""
    renamed = """F <- 'H =~ a + F*b + equal("H =~ b")*c + label("F")*d\nH ~ 0*1\nq := 2*F'"""
    assert rename_factors(text, {"F": "H"}, NAMES) == renamed


@pytest.mark.parametrize("names", [{"F": "G"}, {"F": "a"}, {"F": "two words"}, {"H": "J"}])
def test_renaming_refuses_clashes(names):
    with pytest.raises(InputError):
        rename_factors("F =~ a + b\nG =~ c + d", names, NAMES)


def test_template_is_the_papers_structure():
    attributes = [name for names in PAPER_FACTORS.values() for name in names]
    assert check_model(paper_template(), attributes) == {
        "status": "ok",
        "explanation": None,
        "factors": PAPER_FACTORS,
    }
    some = ["sharp", "attractive", "exciting", "interesting"]
    assert list(check_model(paper_template(some), some)["factors"]) == ["artistic", "liking"]
    assert "high_quality" in paper_template(some).splitlines()[0]

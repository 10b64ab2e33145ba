import contextlib
import inspect

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbayes as eb
from exactbayes.inputs.catalogue import entries
from exactbayes.inputs.expressions import parse_data, parse_model, parse_prior


@pytest.mark.parametrize(
    ("text", "build"),
    [
        ("Gamma(2, rate=1/4)", lambda: eb.Gamma(2, 0.25)),
        (" BetaPrime(1, .5, scale=sqrt(4) * 10^−1)", lambda: eb.BetaPrime(1, 0.5, 0.2)),
    ],
)
def test_a_prior_equals_the_one_built_in_python(text, build):
    assert parse_prior(text).cdf(0.7) == build().cdf(0.7)


def test_models_and_their_methods():
    model = parse_model("NoncentralF(2, df2=92).per_observation(95)")
    assert model.given(effect=0.1).cdf(4) == eb.models.NoncentralF(2, 92).given(nc=9.5).cdf(4)


def test_priors_by_name():
    priors = parse_prior("{rate1: Gamma(2, 1), 'rate2': Gamma(3, 1)}")
    assert {name: law.mean() for name, law in priors.items()} == pytest.approx({"rate1": 2, "rate2": 3})


def test_data():
    assert parse_data(["-1.5"]) == -1.5
    assert parse_data(["[1, 2]", "(3, 4)"]).tolist() == [[1, 2], [3, 4]]
    for words in (["0,25"], ["claims"], ["Gamma(1, 1)"], ["1", "[2, 3]"]):
        with pytest.raises(eb.DomainError):
            parse_data(words)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gama(2, 1)", "Did you mean Gamma"),
        ("Gamma", r"Gamma\(shape, rate\)"),
        ("Gamma(2, 1, 3)", "too many"),
        ("Gamma(-2, 1)", "shape"),
        ("Gamma(2, 1", "Cannot read"),
        ("3", "not a prior"),
        ("NoncentralF(2, 92)", "no law"),
        ("threads(1)", "no law"),
        ("open('x')", "no law"),
        ("Gamma(2, 1).__class__", "not allowed"),
        ("Gamma(2, 1).sample(10)", "cannot be called"),
        ("Gamma.mro()", "no constructor"),
        ("Gamma(**{shape: 2})", "not allowed"),
        ("Gamma(9 ** 9 ** 9 ** 9, 1)", "Cannot evaluate"),
        ("Gamma([1] * 1000, 1)", "not on lists"),
        ("-" * 100 + "1", "nested"),
        ("1" * 20_000, "characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_prior_names_the_cause(text, message):
    with pytest.raises(eb.DomainError, match=message):
        parse_prior(text)


ATOMS = st.sampled_from(["0", "2", "-1", "inf", "1e999", "None", "True", "[]", "{}", "'a'", "Gamma(2, 1)", "9" * 400])
FORMS = ["Gamma({}, {})", "Beta({}, b={})", "({} * {})", "({} / {})", "({} ** {})", "[{}, {}]", "{{{}: {}}}"]
TREES = st.recursive(ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=5)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | TREES)
def test_any_text_gives_a_law_or_a_domain_error(text):
    with contextlib.suppress(eb.DomainError):
        prior = parse_prior(text)
        assert isinstance(prior, dict) or hasattr(prior, "support")


def calls(kind, inner):
    """Each name of the catalogue, with as many arguments as it takes."""
    forms = (
        st.lists(inner, min_size=size, max_size=size).map(", ".join).map(f"{name}({{}})".format)
        for name, family in entries(kind).items()
        if (size := len(inspect.signature(family).parameters))
    )
    return st.one_of(*forms)


NUMBERS = st.sampled_from(["1", "2", "3", "0.5", "0.1", "1e-300", "1e300", "1e9", "[1, 2]", "[[1, 1]]", "[]"])
ARGUMENTS = NUMBERS | NUMBERS.map(str) | ATOMS | st.sampled_from(["lambda k: Gamma(k, 1)", "lambda k, t: Normal(t, k)"])
LAWS = calls("law", ARGUMENTS) | calls("law", NUMBERS)
COMBINED = ["{} * {}", "{} / {}", "{} ** {}", "{}.truncate({})", "SpikeAndSlab({1}, {0})", "Independent({}, {})"]
METHODS = st.sampled_from(["{}", "{}.per_observation({})", "{}.selected({})", "{}.heterogeneous({})"])


@settings(max_examples=75 * settings().max_examples)
@given(
    prior=LAWS | st.builds(str.format, st.sampled_from(COMBINED), LAWS, LAWS | NUMBERS),
    model=st.builds(str.format, METHODS, calls("model", ARGUMENTS | LAWS), NUMBERS),
)
def test_any_call_in_the_catalogue_gives_an_object_or_a_domain_error(prior, model):
    for parse, text in ((parse_prior, prior), (parse_model, model)):
        with contextlib.suppress(eb.DomainError):
            assert "(" in repr(parse(text))

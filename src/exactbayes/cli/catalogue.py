"""`exactbayes list`."""

import inspect


def command() -> None:
    """The models and laws that an expression can name."""
    from exactbayes.inputs.catalogue import call_form, constructors, entries

    for heading, families in (("Models", entries("model")), ("Laws, for priors and mixing", entries("law"))):
        print(f"{heading}:")
        for name, family in families.items():
            forms = [call_form(name, family), *(call_form(*each) for each in constructors(family).items())]
            description = (inspect.getdoc(family) or "").partition("\n")[0]
            print(*(f"  {form}" for form in forms), f"      {description}", sep="\n")
        print()
    print("Laws combine as in 2 * A, A * B, A / B and A ** 0.5, and A.truncate(lower, upper) restricts one.")
    print("Gamma.from_quantiles({0.05: 1.2, 0.95: 3}) builds a law from beliefs.")
    print("MODEL.per_observation(n) has the effect per observation as its parameter.")
    print("MODEL.selected(alpha) allows for publication bias, and MODEL.heterogeneous(sd) for effects that vary.")

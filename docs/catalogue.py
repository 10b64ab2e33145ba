"""Writes catalogue.md from the declarations of the public models and laws: `uv run python docs/catalogue.py`."""

import inspect
from pathlib import Path

from exactbayes.inputs.catalogue import call_form, constructors, entries

PAGE = Path(__file__).with_suffix(".md")
OPENING = """# Catalogue

Every public model and law. `uv run python docs/catalogue.py` writes this page, and `exactbayes list` prints the same
entries. [The library](library.md) says what each of them can do.
"""


def conditions(domains):
    return "; ".join(domain.condition(name).removeprefix("a finite ") for name, domain in domains.items())


def row(name, family, *more):
    forms = [call_form(name, family), *(call_form(*each) for each in constructors(family).items())]
    description = inspect.getdoc(family).partition("\n")[0]
    cells = ["<br>".join(f"`{form}`" for form in forms), description, conditions(family.domains), *more]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def unknowns(model):
    domains = getattr(model, "parameter_domains", None)
    return conditions(domains) if isinstance(domains, dict) else "set by its arguments"


def text():
    lines = [OPENING, "## Models, in `eb.models`\n", "| Model | Data | Design | Parameters |\n|---|---|---|---|"]
    lines += [row(name, model, unknowns(model)) for name, model in entries("model").items()]
    lines += ["\n## Laws, in `eb`\n", "| Law | Definition | Arguments |\n|---|---|---|"]
    return "\n".join(lines + [row(name, law) for name, law in entries("law").items()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")

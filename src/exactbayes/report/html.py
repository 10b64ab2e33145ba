"""A result as one self-contained HTML page, or as a fragment for a notebook."""

import base64
from importlib.metadata import version

import jinja2

from exactbayes.report.page import Plot, page_of
from exactbayes.workflows.result import Result

_PAGE_ROWS = 5000
_NOTEBOOK_ROWS = 20
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("exactbayes.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_page(result: Result, command: str) -> str:
    """`command` is the command line that reproduces the result."""
    page = page_of(result)
    return TEMPLATES.get_template("page.html").render(
        page=page,
        grid=page.grid(_PAGE_ROWS),
        assumptions=result.assumptions,
        images=[(plot.caption, _data_uri(plot)) for plot in page.plots],
        command=command,
        version=version("exactbayes"),
    )


def as_fragment(result: Result) -> str:
    page = page_of(result)
    template = TEMPLATES.get_template("result.html")
    return template.render(page=page, grid=page.grid(_NOTEBOOK_ROWS), assumptions=result.assumptions, images=[])


def _data_uri(plot: Plot) -> str:
    from exactbayes.report.plots import render

    return f"data:image/svg+xml;base64,{base64.b64encode(render([plot], 'svg')).decode()}"

"""The HTML pages' templates, scripts and styles."""

from pathlib import Path

import jinja2
from markupsafe import Markup

from .. import _core
from .._files import replacing

PAGE_MARK = rb'<meta name="generator" content="gputpc '


def write_page(file: Path, template: str, library: str, **values: object) -> None:
    """`library` is JavaScript from a dependency, and goes in as it is. All `values` are escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template(template).stream(library=Markup(library), version=_core.version(), **values)
    with replacing(file) as partial:
        page.dump(str(partial), encoding="utf-8", errors="replace")  # a file's name need not be valid text

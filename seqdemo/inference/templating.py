"""The Jinja2 environment for `assets/templates`. Every value is escaped unless it is `Markup`."""

from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from seqdemo.paths import ASSETS_DIRECTORY

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _get_environment() -> "Environment":
    import jinja2  # deferred, as prediction alone renders no HTML

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS_DIRECTORY / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render_macro(template_name: str, macro_name: str, /, **arguments: Any) -> Markup:
    """Call the macro `macro_name` of `assets/templates/{template_name}.html` with `arguments`."""
    module = _get_environment().get_template(f"{template_name}.html").module
    return getattr(module, macro_name)(**arguments)

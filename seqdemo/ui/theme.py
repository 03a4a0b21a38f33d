"""The page's appearance: the Gradio theme, the stylesheets and the font."""

import json
from pathlib import Path

import gradio as gr
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.i18n import get_translator
from seqdemo.paths import ASSETS_DIRECTORY

FONT_PATH = ASSETS_DIRECTORY / "fonts" / "PretendardVariable-1.3.9.woff2"

_FRONTEND_DIRECTORY = ASSETS_DIRECTORY / "frontend"
# Gradio rewrites these, so that they override its own rules. It drops @container and @supports,
# and a shorthand with var() if the same rule also sets one of its longhands.
_SCOPED_STYLESHEETS = (
    "page",
    "controls",
    "results",
    "tables",
    "panel",
    "overview",
    "teaching",
    "workbench",
    "files",
    "training",
    "models",
)
_FONT_CACHE_CONTROL = "public, max-age=31536000, immutable"  # the file's name has its version

# Gradio's theme variables, by the token of tokens.css that sets them.
_VARIABLES_BY_TOKEN = {
    "surface": (
        "background_fill_primary block_background_fill input_background_fill "
        "input_background_fill_focus checkbox_label_background_fill checkbox_background_color "
        "button_secondary_background_fill"
    ),
    "page": "background_fill_secondary button_secondary_background_fill_hover",
    "color-text": "button_secondary_text_color button_secondary_text_color_hover",
    "color-muted": (
        "body_text_color_subdued block_info_text_color block_label_text_color "
        "block_title_text_color input_placeholder_color checkbox_border_color"
    ),
    "border": "border_color_primary block_border_color",
    "border-strong": "input_border_color button_secondary_border_color",
    "accent": (
        "input_border_color_focus button_secondary_border_color_hover checkbox_border_color_hover"
    ),
    "accent-strong": (
        "button_primary_background_fill button_primary_border_color "
        "checkbox_background_color_selected checkbox_border_color_selected"
    ),
}


def create_theme() -> gr.Theme:
    """Return a theme whose font, sizes and colors refer to tokens.css."""
    theme = gr.themes.Default(
        primary_hue="indigo",
        neutral_hue="slate",
        text_size=_build_sizes("text", "xs xs sm md md lg xl"),
        radius_size=_build_sizes("radius", "sm sm sm md md lg lg"),
        font=["sans-serif"],
        font_mono=["monospace"],
    )
    theme.font = "var(--sq-font)"
    theme.custom_css = "\n".join(map(_build_string_rule, LANGUAGE_NAMES))
    colors = {
        name + suffix: f"var(--sq-{token})"
        for token, names in _VARIABLES_BY_TOKEN.items()
        for name in names.split()
        for suffix in ("", "_dark")
    }
    return theme.set(
        # The fallbacks apply until the page has loaded its stylesheets.
        body_background_fill="var(--sq-page, white)",
        body_background_fill_dark="var(--sq-page, black)",
        body_text_color="var(--sq-color-text, black)",
        body_text_color_dark="var(--sq-color-text, white)",
        block_radius="var(--sq-radius-lg)",
        block_padding="var(--sq-space-3) var(--sq-space-4)",
        block_title_text_size="var(--sq-text-sm)",
        block_title_text_weight="500",
        section_header_text_weight="600",
        checkbox_border_radius="var(--sq-radius-xs)",
        input_radius="var(--sq-radius-md)",
        input_shadow_focus="0 0 0 3px var(--sq-accent-fill)",
        input_shadow_focus_dark="0 0 0 3px var(--sq-accent-fill)",
        button_border_width="1px",
        button_primary_background_fill_hover="*primary_700",
        layout_gap="var(--sq-space-4)",
        **colors,
    )


def _build_string_rule(language: str) -> str:
    """Return the CSS rule that defines each string of theme.toml, on a page in `language`."""
    declarations = (
        f"--sq-{name}: {json.dumps(text, ensure_ascii=False)};"
        for name, text in get_translator(language).tables["stylesheet"].items()
    )
    return f":root:lang({language}) {{ {' '.join(declarations)} }}"


def _build_sizes(scale: str, steps: str) -> gr.themes.Size:
    """Map Gradio's seven sizes, from xxs to xxl, to the `steps` of the token scale `scale`."""
    return gr.themes.Size(*(f"var(--sq-{scale}-{step})" for step in steps.split()))


def list_scoped_stylesheets() -> list[Path]:
    """Return the files for Gradio's `css_paths`."""
    return [_FRONTEND_DIRECTORY / f"{name}.css" for name in _SCOPED_STYLESHEETS]


def create_font_route() -> Route:
    """Return the route of the font that document.css refers to."""

    async def send_font(request: Request) -> FileResponse:
        headers = {"Cache-Control": _FONT_CACHE_CONTROL}
        return FileResponse(FONT_PATH, media_type="font/woff2", headers=headers)

    return Route(f"/fonts/{FONT_PATH.name}", send_font)

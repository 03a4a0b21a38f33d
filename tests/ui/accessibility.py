"""Accessibility audits of an open page, with axe-core."""

from tests.paths import PROJECT_DIRECTORY

AXE_SCRIPT_PATH = PROJECT_DIRECTORY / ".venv/node_modules/axe-core/axe.min.js"
# Gradio's own markup is checked for colors alone. `resultTypes` skips describing passed nodes.
LIST_SERIOUS_VIOLATIONS = """async (checksMarkup) => {
    const resultTypes = ["violations"];
    const colorRules = ["color-contrast", "link-in-text-block"];
    const results = [await axe.run({resultTypes, runOnly: colorRules})];
    if (checksMarkup) {
        const rules = Object.fromEntries(colorRules.map((id) => [id, {enabled: false}]));
        results.push(await axe.run(".html-container", {resultTypes, rules}));
    }
    return results
        .flatMap(({violations}) => violations)
        .filter(({impact}) => ["serious", "critical"].includes(impact))
        .flatMap(({id, nodes}) => nodes.map((node) => `${id} ${node.html} ${node.failureSummary}`));
}"""
HAVE_TRANSITIONS_ENDED = "!document.getAnimations().some((item) => item instanceof CSSTransition)"


def list_serious_violations(page, checks_markup=True):
    """Return the serious violations of the color rules and, if `checks_markup`, of all others."""
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=AXE_SCRIPT_PATH)
    page.wait_for_function(HAVE_TRANSITIONS_ENDED)
    return page.evaluate(LIST_SERIOUS_VIOLATIONS, checks_markup)

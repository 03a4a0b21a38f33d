// Moves keyboard focus into the editor after it opens, and to the hint's button after it closes.
() => {
  const RENDER_DELAY_MS = 50;
  const FOCUS_SELECTORS = ["[aria-pressed=true]", ".sq-label", "input", "button"]; // by priority
  const findVisible = (selector) => [...document.querySelectorAll(selector)].find((node) => node.offsetParent);

  setTimeout(() => {
    const editor = findVisible(".sq-editor");
    if (!editor) {
      findVisible(".sq-hint button")?.focus({ preventScroll: true });
      return;
    }
    // Focus stays where it is inside the editor, except in the entity text field after a search.
    const { activeElement } = document;
    if (editor.contains(activeElement) && !activeElement.matches("[name=words]")) return;
    FOCUS_SELECTORS.map((selector) => editor.querySelector(selector)).find(Boolean).focus();
  }, RENDER_DELAY_MS);
}

// Keeps this component's <details> open when its content is replaced. Gradio provides `watch`.
let isDisclosureOpen = false;

element.addEventListener("click", ({ target }) => {
  const disclosure = target.closest("summary")?.parentElement;
  if (disclosure) isDisclosureOpen = !disclosure.open;
});

watch("value", () => element.querySelector("details")?.toggleAttribute("open", isDisclosureOpen));

// Forwards events inside an HTML component to the server. Gradio provides `element` and `trigger`.
// A button fires `click` with its data-* attributes and the values of the component's named inputs,
// after confirmation if it has data-confirm. A <select> fires `select` with its data-* and value.
function dispatchClick(button) {
  if (!button) return;
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  const inputs = [...element.querySelectorAll("input[name], textarea[name]")];
  const inputValues = Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
  trigger("click", { ...inputValues, ...button.dataset });
}

element.addEventListener("click", ({ target }) => dispatchClick(target.closest("button")));

element.addEventListener("keydown", ({ isComposing, key, target }) => {
  if (isComposing) return; // the key belongs to the IME: Enter commits a Korean syllable
  if (key === "Escape") dispatchClick(element.querySelector("[data-do=cancel]"));
  if (key === "Enter" && target.matches("input")) dispatchClick(element.querySelector(".sq-main"));
});

element.addEventListener("change", ({ target }) => {
  if (target.matches("select")) trigger("select", { ...target.dataset, value: target.value });
});

// Fires this component's `input` event when typing pauses in one of the panel's text boxes.
const INPUT_DEBOUNCE_MS = 250;
const panelName = element.closest("[id$=-answer]").id.replace(/-answer$/, "");
let inputTimer;

document.addEventListener("input", ({ target }) => {
  if (!target.closest(`[id^=${panelName}-][class*=field-]`)) return;
  clearTimeout(inputTimer);
  inputTimer = setTimeout(() => trigger("input"), INPUT_DEBOUNCE_MS);
});

// The submit button analyzes the text itself.
document.addEventListener("click", ({ target }) => {
  if (target.closest(`#${panelName}-go`)) clearTimeout(inputTimer);
});

// Resets the component's inputs when a data-form-key in it changes. Gradio patches the DOM in place,
// so text that was typed for one row would otherwise remain in the form of the next.
new MutationObserver(() => {
  for (const input of element.querySelectorAll("input")) input.value = input.defaultValue;
}).observe(element, { subtree: true, attributeFilter: ["data-form-key"] });

// Keeps a label mapping's <select> elements and the component's value in agreement. The value is
// the user's choices as JSON, by label. Gradio provides `element`, `props` and `watch`.
const readChoices = () => new Map(Object.entries(JSON.parse(props.value)));

// The server renders the options alone. A choice that is not among them shows the default option.
function showChoices() {
  const choices = readChoices();
  for (const select of element.querySelectorAll("select")) {
    const choice = choices.get(select.dataset.label);
    select.selectedIndex = Math.max(0, [...select.options].findIndex(({ value }) => value === choice));
  }
}

element.addEventListener("change", ({ target }) => {
  const choices = readChoices().set(target.dataset.label, target.value);
  props.value = JSON.stringify(Object.fromEntries(choices));
});

watch("menus", showChoices);
showChoices();

// Keeps the Files tab's form and the component's value in agreement. The value is the fields as
// JSON, where a checked box is "1". Gradio provides `element`, `props` and `watch`.
const readFields = () => JSON.parse(props.value);
const PAIRS = "pairs"; // reads two texts a row, and so combines with no other analysis

// The server renders the controls without their values.
function showFields() {
  const fields = readFields();
  for (const control of element.querySelectorAll("[name]")) {
    const value = fields[control.name] ?? "";
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.options) control.selectedIndex = Math.max(0, [...control.options].findIndex((option) => option.value === value));
    else if (control.value !== value) control.value = value;
  }
  const entityModel = element.querySelector("[name=entities_model]")?.value;
  for (const button of element.querySelectorAll("[data-entity-model]")) {
    button.ariaPressed = String(button.dataset.entityModel === entityModel);
  }
}

function updateFields(changes) {
  props.value = JSON.stringify({ ...readFields(), ...changes });
  showFields();
}

// Returns the fields that check the analysis `name`, and uncheck the others.
function selectOnly(name) {
  const checkboxes = [...element.querySelectorAll("[data-analysis]")];
  return Object.fromEntries(checkboxes.map((checkbox) => [checkbox.name, checkbox.name === name ? "1" : ""]));
}

// Returns the fields that change when the analysis `name` is checked or unchecked.
function toggleAnalysis(name, isChecked) {
  const changes = { [name]: isChecked ? "1" : "" };
  if (!isChecked) return name === "entities" ? { ...changes, mentions: "" } : changes;
  if (name === "mentions") return { ...changes, entities: "1", topics: "1", [PAIRS]: "" };
  return name === PAIRS ? selectOnly(name) : { ...changes, [PAIRS]: "" };
}

element.addEventListener("input", ({ target }) => {
  if ("analysis" in target.dataset) updateFields(toggleAnalysis(target.name, target.checked));
  else if (target.type === "checkbox") updateFields({ [target.name]: target.checked ? "1" : "" });
  else updateFields({ [target.name]: target.value });
});

element.addEventListener("click", ({ target }) => {
  const model = target.closest("[data-entity-model]")?.dataset.entityModel;
  if (model) updateFields({ entities_model: model });
});

const submitForm = () => document.getElementById("files-go").click();

element.addEventListener("keydown", ({ isComposing, key, target }) => {
  if (key === "Enter" && !isComposing && target.type === "text") submitForm();
});

function scrollToNextReview() {
  const tab = document.getElementById("tab-files");
  const findHeading = () => tab.querySelector("[data-run]");
  const previousRunId = findHeading()?.dataset.run;
  const observer = new MutationObserver(() => {
    if (!findHeading() || findHeading().dataset.run === previousRunId) return;
    observer.disconnect();
    findHeading().scrollIntoView();
  });
  observer.observe(tab, { subtree: true, childList: true, attributeFilter: ["data-run"] });
}

// The button of the macro `review_offer`, on another tab, analyzes the files with its model.
document.addEventListener("click", ({ target }) => {
  const { reviewAnalysis: name, reviewModel } = target.closest("[data-review-model]")?.dataset ?? {};
  if (!name) return;
  const topics = name === "topics" ? { typed_topics: "", topic_examples: "" } : {};
  updateFields({ ...selectOnly(name), ...topics, [`${name}_model`]: reviewModel });
  document.querySelector("[role=tab][data-tab-id=files]").click();
  setTimeout(submitForm);
  scrollToNextReview();
});

watch("markup", showFields);
showFields();

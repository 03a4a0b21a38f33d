// Presentation mode: toggles `data-presenting` on <html>, and steps through the open tab's examples.
// Gradio provides `element`, and `props.exampleTexts`: by tab, the first text of each example.
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const PAGE_STEPS = { PageUp: -1, PageDown: 1 }; // a presenter's remote sends these
const root = document.documentElement;
const tabNames = Object.keys(props.exampleTexts);
const indexesByTab = {}; // of the last clicked example, as the server may not have filled it in yet

const findOpenTab = () => tabNames.find((name) => document.getElementById(`tab-${name}`)?.offsetParent);
const listExamples = (tabName) => [...document.querySelectorAll(`#tab-${tabName} .example`)];
const getButton = (action) => element.querySelector(`[data-do=${action}]`);

// Returns -1 if no example was clicked, and the text is none of them.
function getExampleIndex(tabName) {
  const text = document.querySelector(`#${tabName}-text1 :is(textarea, input)`)?.value;
  return indexesByTab[tabName] ?? props.exampleTexts[tabName].indexOf(text);
}

function showPosition() {
  const tabName = findOpenTab();
  if (!tabName) return;
  const position = `${getExampleIndex(tabName) + 1 || "–"} / ${props.exampleTexts[tabName].length}`;
  element.querySelector("[role=status]").textContent = position;
}

function stepExample(step) {
  const tabName = findOpenTab();
  if (!tabName) return;
  const examples = listExamples(tabName);
  const index = getExampleIndex(tabName);
  examples.at((index < 0 ? Math.min(step, 0) : index + step) % examples.length)?.click();
}

function setPresenting(isPresenting) {
  root.toggleAttribute("data-presenting", isPresenting);
  if (isPresenting && !findOpenTab()) document.querySelector(`[role=tab][data-tab-id=${tabNames[0]}]`).click();
  scrollTo({ top: 0 });
  getButton(isPresenting ? "exit" : "start").focus();
}

element.addEventListener("click", ({ target }) => {
  const { do: action, step } = target.closest("button")?.dataset ?? {};
  if (action) setPresenting(action === "start");
  if (step) stepExample(Number(step));
});

document.addEventListener("click", ({ target }) => {
  const tabName = findOpenTab();
  const example = target.closest(".example");
  if (tabName && example) indexesByTab[tabName] = listExamples(tabName).indexOf(example);
  requestAnimationFrame(showPosition); // after a clicked tab has opened
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!root.hasAttribute("data-presenting") || hasModifier || event.isComposing) return;
  if (key === "Escape" && !target.closest(".sq-editor")) setPresenting(false);
  const step = PAGE_STEPS[key] ?? (target.closest("input, textarea, select") ? 0 : ARROW_STEPS[key]);
  if (!step) return;
  event.preventDefault();
  stepExample(step);
});

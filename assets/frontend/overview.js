// Handles the Overview tab's buttons that need no server. Gradio provides `element`.
const getTextBox = (tabName) => document.querySelector(`#${tabName}-text1 textarea`);
// The timeout lets Gradio read the text box first.
const submitText = (tabName) => setTimeout(() => document.getElementById(`${tabName}-go`).click());

function setText(tabName, text) {
  const textBox = getTextBox(tabName);
  textBox.value = text;
  textBox.dispatchEvent(new Event("input", { bubbles: true }));
}

async function openTab(tabName, text) {
  const tabButton = document.querySelector(`[role=tab][data-tab-id=${tabName}]`);
  tabButton.click();
  tabButton.focus(); // the clicked button is now hidden
  scrollTo({ top: 0 });
  // Gradio mounts a tab's components when it is first opened.
  while (!getTextBox(tabName)) await new Promise(requestAnimationFrame);
  setText(tabName, text);
  submitText(tabName);
}

element.addEventListener("click", ({ target }) => {
  const { openTab: tabName, text, example } = target.closest("button")?.dataset ?? {};
  if (tabName) openTab(tabName, text ?? getTextBox("overview").value);
  if (example) document.querySelectorAll("#tab-overview .example")[example].click();
});

// A pasted article is analyzed at once, although it is too long for analysis while typing.
document.addEventListener("input", ({ inputType, target }) => {
  if (inputType === "insertFromPaste" && target === getTextBox("overview")) submitText("overview");
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#overview-clear")) return;
  setText("overview", "");
  getTextBox("overview").focus();
});

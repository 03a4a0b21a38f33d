// Uploads a document that is chosen with this component's button, or dropped onto a text box of its
// panel. Gradio provides `element`, `props`, `trigger`, `upload` and `watch`.
const panelName = element.closest("[id$=-document]").id.replace(/-document$/, "");
const findTextBox = ({ target }) => target.closest?.(`[id^=${panelName}-text]`);
let lastBoxId = ""; // the button fills the text box that had the focus last

function showStatus(text, className = "sq-note") {
  Object.assign(element.querySelector("[role=status]"), { textContent: text, className });
}

// The server explains why an upload has no path, in the page's language.
async function sendFiles(files, box) {
  const [file] = files;
  const { maxBytes, reading } = element.querySelector("input").dataset;
  showStatus(reading);
  const isAllowed = files.length === 1 && file.size <= Number(maxBytes);
  const { path } = isAllowed ? await upload(file).catch(() => ({})) : {};
  trigger("upload", { box, count: files.length, name: file.name, path: path ?? "" });
}

element.addEventListener("click", ({ target }) => {
  if (target.closest("button")) element.querySelector("input").click();
});

element.addEventListener("change", ({ target }) => {
  if (target.files.length) sendFiles([...target.files], lastBoxId);
  target.value = ""; // so that the same file can be chosen again
});

document.addEventListener("focusin", (event) => (lastBoxId = findTextBox(event)?.id ?? lastBoxId));
document.addEventListener("input", (event) => findTextBox(event) && showStatus(""));

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const textBox = findTextBox(event);
    if (!textBox || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    textBox.toggleAttribute("data-document-drop", type === "dragover");
    if (type === "drop") sendFiles([...event.dataTransfer.files], textBox.id);
  });
}

watch("outcome", () => {
  const { message, isError } = props.outcome;
  showStatus(message, isError ? "sq-error" : "sq-note");
  if (!isError) setTimeout(() => document.getElementById(`${panelName}-go`).click());
});

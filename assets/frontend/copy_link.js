// Handles the buttons below a result. Copies a link to the tab, or fires `click` to save a file.
const MAX_LINK_LENGTH = 1_000_000; // Firefox opens no longer URL
const STATUS_DURATION_MS = 4000;
const REQUIRED_FIELDS = ["text", "list"]; // without them, a link opens the example
let statusTimer;

function buildLink() {
  const tabElement = element.closest("[role=tabpanel]");
  const { reference, ...fields } = readFields(tabElement, true);
  const entries = Object.entries({ tab: tabElement.id.replace(/^tab-/, ""), ...fields });
  const linkEntries = entries.filter(([name, value]) => value || REQUIRED_FIELDS.includes(name));
  // The query is omitted, as that of a private Space's frame contains the viewer's token.
  return `${location.origin}${location.pathname}#${new URLSearchParams(linkEntries)}`;
}

async function copyLink(button, statusElement, fallbackLabel) {
  const link = buildLink();
  if (link.length > MAX_LINK_LENGTH) {
    statusElement.textContent = button.dataset.tooLong;
    return;
  }
  try {
    await navigator.clipboard.writeText(link);
    statusElement.textContent = button.dataset.done;
    statusTimer = setTimeout(() => (statusElement.textContent = ""), STATUS_DURATION_MS);
  } catch {
    // The Clipboard API requires a secure context and, in a frame, the embedder's permission.
    fallbackLabel.hidden = false;
    fallbackLabel.control.value = link;
    fallbackLabel.control.select();
  }
}

element.addEventListener("click", ({ target }) => {
  const action = target.dataset.do;
  if (!action) return;
  const statusElement = element.querySelector("[role=status]");
  const fallbackLabel = element.querySelector("label");
  clearTimeout(statusTimer);
  statusElement.textContent = "";
  fallbackLabel.hidden = true;
  if (action === "link") copyLink(target, statusElement, fallbackLabel);
  else trigger("click", { do: action });
});

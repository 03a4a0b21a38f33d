// Fires `click` with the span to edit: an activated [data-edit] element, or the text selection.
const SELECTION_DEBOUNCE_MS = 200;
const DRAG_POLL_INTERVAL_MS = 100;
let selectionTimer;

function dispatchEdit(event) {
  const editableElement = event.target.closest("[data-edit]");
  if (!editableElement) return;
  event.preventDefault();
  trigger("click", { ...editableElement.dataset });
}

// Returns the editable text element if a non-empty selection starts in it, or else null.
function getSelectionContainer() {
  const container = element.querySelector(".sq-text.sq-editable");
  const selection = getSelection();
  return container?.contains(selection.anchorNode) && !selection.isCollapsed ? container : null;
}

// Converts a DOM position to an offset into the text of `container`, clamped to its bounds.
// Counts code points, as Python does, and skips the <small> label captions.
function getCodePointOffset(container, node, nodeOffset) {
  const prefixRange = new Range();
  prefixRange.selectNodeContents(container);
  const comparison = prefixRange.comparePoint(node, nodeOffset);
  if (comparison < 0) return 0;
  if (comparison === 0) prefixRange.setEnd(node, nodeOffset);
  const prefix = prefixRange.cloneContents();
  prefix.querySelectorAll("small").forEach((caption) => caption.remove());
  return [...prefix.textContent].length;
}

function dispatchSelection() {
  const container = getSelectionContainer();
  if (!container) return;
  if (container.matches(":active")) {
    // The pointer is still dragging.
    selectionTimer = setTimeout(dispatchSelection, DRAG_POLL_INTERVAL_MS);
    return;
  }
  const range = getSelection().getRangeAt(0);
  trigger("click", {
    edit: "",
    start: getCodePointOffset(container, range.startContainer, range.startOffset),
    end: getCodePointOffset(container, range.endContainer, range.endOffset),
  });
}

element.addEventListener("click", (event) => {
  if (!getSelectionContainer()) dispatchEdit(event);
});

element.addEventListener("keydown", (event) => {
  if (event.key === "Enter" || event.key === " ") dispatchEdit(event);
});

document.addEventListener("selectionchange", () => {
  clearTimeout(selectionTimer);
  selectionTimer = setTimeout(dispatchSelection, SELECTION_DEBOUNCE_MS);
});

// Copies or downloads the masked text as it is displayed, and offers a selected part as a value.
const MASKED_TEXT_URL_LIFETIME_MS = 60000;

async function exportMaskedText(button) {
  const textElement = element.querySelector(".sq-masked-text");
  if (button.dataset.export === "download") {
    const href = URL.createObjectURL(new Blob([textElement.textContent], { type: "text/plain" }));
    Object.assign(document.createElement("a"), { href, download: "masked.txt" }).click();
    setTimeout(() => URL.revokeObjectURL(href), MASKED_TEXT_URL_LIFETIME_MS);
    return;
  }
  const statusElement = button.parentElement.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(textElement.textContent);
    statusElement.textContent = button.dataset.done;
  } catch {
    // The Clipboard API requires a secure context and, in a frame, the embedder's permission.
    getSelection().selectAllChildren(textElement);
    statusElement.textContent = button.dataset.failed;
  }
}

element.addEventListener(
  "click",
  (event) => {
    if (!event.target.dataset.export) return;
    event.stopPropagation(); // dispatch_actions.js would send it to the server
    exportMaskedText(event.target);
  },
  { capture: true },
);

element.addEventListener("pointerup", ({ target }) => {
  const selectedText = getSelection().toString().replace(/\s+/g, " ").trim();
  if (selectedText && target.closest(".sq-masked-text")) {
    element.querySelector("[name=mask_value]").value = selectedText;
  }
});

// The tab's result changes with its text, which outdates a masked text. The server checks that.
new MutationObserver((mutations) => {
  const isResultChanged = mutations.some(({ target }) => target.closest(".answer"));
  if (isResultChanged && element.querySelector(".sq-masked-text")) trigger("click", { action: "refresh" });
}).observe(document.querySelector("#tab-entities"), { childList: true, subtree: true });

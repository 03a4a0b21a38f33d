// Defines `readFields` for the script that follows. link_fields.py describes the fields.

// Returns the link fields of the tab `tabElement`: its text boxes, whose class is `field-NAME`, and
// the view that the server rendered. With `visibleOnly`, collapsed text boxes are omitted.
function readFields(tabElement, visibleOnly) {
  const fields = {};
  for (const textBox of tabElement.querySelectorAll("[class*=field-]")) {
    const name = textBox.className.match(/(?:^| )field-(\w+)/)?.[1];
    if (name && (textBox.offsetParent || !visibleOnly)) {
      fields[name] = textBox.querySelector("textarea, input").value;
    }
  }
  for (const view of tabElement.querySelectorAll("[data-view]")) {
    for (const [name, value] of Object.entries(JSON.parse(view.dataset.view))) {
      fields[name] ||= value || "";
    }
  }
  fields.details = tabElement.querySelector("[id$=-details] > button.open") ? 1 : "";
  return fields;
}

// Hides the note `html` if it is an error inside an element that matches a selector.
// The server substitutes the selector.
(html) => {
  const template = Object.assign(document.createElement("template"), { innerHTML: html ?? "" });
  const isOutdated = template.content.querySelector("ANCESTOR_SELECTOR .sq-error");
  return isOutdated ? { __type__: "update", value: "", visible: false } : { __type__: "update" };
}

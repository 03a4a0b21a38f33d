// Returns the note `html` in `language`, if it carries that translation.
(language, html) => {
  const template = Object.assign(document.createElement("template"), { innerHTML: html ?? "" });
  const note = template.content.querySelector(`[data-${language}]`);
  if (!note) return { __type__: "update" };
  note.textContent = note.dataset[language];
  return template.innerHTML;
}

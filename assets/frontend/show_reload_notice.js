// Shows, once, the notice that reload_page.js stored. Gradio provides `props`.
try {
  const html = sessionStorage.getItem("seqdemo-reload-notice");
  sessionStorage.removeItem("seqdemo-reload-notice");
  if (html) Object.assign(props, { value: html, visible: true });
} catch {
  // sessionStorage may be unavailable in an embedded page.
}

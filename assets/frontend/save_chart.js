// Saves the chart that a button's data-chart names, as a 16:9 PNG. Gradio provides `element`,
// and `saveResult` is the function in save_result.js.
const PICTURE_SIZE = { width: 1920, height: 1080 };

element.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-chart]")?.dataset.chart;
  if (!name) return;
  const html = `<main>${element.querySelector("template").innerHTML}${document.getElementById(name).innerHTML}</main>`;
  saveResult(JSON.stringify({ name, format: "picture", html, size: PICTURE_SIZE }));
});

// Scrolls to the element whose id is a clicked button's data-scroll. Gradio provides `element`.
// With data-if-below, only an element that starts below the viewport is scrolled to.
element.addEventListener("click", ({ target }) => {
  const options = target.closest("[data-scroll]")?.dataset;
  const destination = options && document.getElementById(options.scroll);
  if (!destination || ("ifBelow" in options && destination.getBoundingClientRect().top < innerHeight)) return;
  destination.scrollIntoView();
});

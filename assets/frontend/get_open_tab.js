// Returns 1 for the visible tab and 0 for the others. The visible tab is the first, a link's, or
// one that was clicked during loading. layout.py substitutes the list of tab names.
async () => {
  const RENDER_DELAY_MS = 30;
  await new Promise((resolve) => setTimeout(resolve, RENDER_DELAY_MS));
  const flags = TAB_NAMES.map((name) => (document.getElementById(`tab-${name}`)?.offsetParent ? 1 : 0));
  return flags.length > 1 ? flags : flags[0]; // Gradio expects no array for a single output
}

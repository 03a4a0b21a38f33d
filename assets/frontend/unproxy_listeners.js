// Runs before Gradio mounts the page. Gradio searches all listeners once for each component, and
// Svelte wraps each plain object that it reads in a reactive proxy, which makes that search the
// largest cost of a page load. Svelte leaves an object with another prototype unwrapped, and the
// listeners never change.
for (const listener of window.gradio_config.dependencies) Object.setPrototypeOf(listener, {});

// On every status message, Gradio searches the layout for each component that ever had a status.
// It gives one to each of `show_progress_on.concat(inputs)`, although only a streaming input reads
// it. Without this loop, those searches take three quarters of the browser's time for a call.
for (const listener of window.gradio_config.dependencies) {
  const targets = listener.show_progress === "hidden" ? [] : [...(listener.show_progress_on ?? listener.outputs)];
  listener.show_progress_on = Object.assign(targets, { concat: () => targets });
}

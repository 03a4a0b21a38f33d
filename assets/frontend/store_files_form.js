// Keeps the Files tab's fields and aliases across a reload, as store_session.js does for other tabs.
// Gradio provides `props`, `trigger` and `watch`. The server sets `props.aliases` when they change.
const FORM_SESSION_KEY = "seqdemo-files-form";
let isFormReset = false;
let areAliasesSent = false;
let restoredAliases = "";

try {
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
    const session = JSON.parse(sessionStorage.getItem(FORM_SESSION_KEY)) ?? {};
    restoredAliases = session.aliases ?? "";
    if (session.fields) props.value = session.fields;
  }
} catch {
  // sessionStorage may be unavailable in an embedded page.
}

// The server renders the form when the tab is first opened.
watch("markup", () => {
  if (restoredAliases && !areAliasesSent) trigger("submit", { do: "restore", aliases: restoredAliases });
  areAliasesSent = true;
});

addEventListener("seqdemo-reset", () => (isFormReset = true));
addEventListener("pagehide", () => {
  try {
    sessionStorage.removeItem(FORM_SESSION_KEY); // if the new session exceeds the quota, none is restored
    const session = { fields: props.value, aliases: props.aliases || restoredAliases };
    if (!isFormReset) sessionStorage.setItem(FORM_SESSION_KEY, JSON.stringify(session));
  } catch {
    // As above.
  }
});

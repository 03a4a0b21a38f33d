// Returns the page-load inputs: the language, and as JSON a link's fields, the stored corrections
// and, after a reload, the session that store_session.js saved. The other inputs are server state.
(_language, _json, ...serverStates) => {
  const CORRECTION_KEY_PREFIX = "seqdemo-correction-";
  let language = navigator.language.startsWith("ko") ? "ko" : "en";
  let corrections = [];
  let session = {};
  try {
    const storedLanguage = localStorage.getItem("seqdemo-language");
    if (storedLanguage === "ko" || storedLanguage === "en") language = storedLanguage;
    corrections = Object.keys(localStorage)
      .filter((key) => key.startsWith(CORRECTION_KEY_PREFIX))
      .map((key) => ({ ...JSON.parse(localStorage.getItem(key)), key: key.slice(CORRECTION_KEY_PREFIX.length) }))
      .sort((left, right) => left.saved - right.saved);
    if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
      session = JSON.parse(sessionStorage.getItem("seqdemo-session")) ?? {};
    }
  } catch {
    // Storage may be unavailable in an embedded page.
  }
  document.documentElement.lang = language;
  addEventListener("hashchange", () => location.reload());
  // A link that the session started from is not applied again, as that would undo later edits.
  const fragment = location.hash === session.fragment ? "" : location.hash.slice(1);
  const link = Object.fromEntries(new URLSearchParams(fragment));
  return [language, JSON.stringify({ ...session, link, corrections }), ...serverStates];
}

// Stores the open tab and each tab's fields when the page is left, for load_client_state.js.
// It runs after the client state is applied, so a reload during loading overwrites nothing.
const SESSION_KEY = "seqdemo-session";
const isFreshVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
let appliedFragment = location.hash;
let isReset = false;

function storeSession() {
  try {
    const storedTabs = isFreshVisit ? {} : JSON.parse(sessionStorage.getItem(SESSION_KEY))?.tabs;
    sessionStorage.removeItem(SESSION_KEY); // if the new session exceeds the quota, none is restored
    if (isReset) return;
    const session = { fragment: appliedFragment, tabs: { ...storedTabs } };
    for (const tabElement of document.querySelectorAll("[role=tabpanel][id^=tab-]")) {
      const name = tabElement.id.replace(/^tab-/, "");
      if (tabElement.offsetParent) session.openTab = name;
      // A restored tab that was not opened since has no element, or has rendered no view.
      session.tabs[name] = { ...storedTabs?.[name], ...readFields(tabElement, false) };
    }
    sessionStorage.setItem(SESSION_KEY, JSON.stringify(session));
  } catch {
    // sessionStorage may be unavailable in an embedded page.
  }
}

function removeFragment() {
  if (location.hash) history.replaceState(history.state, "", location.pathname + location.search);
  appliedFragment = "";
}

addEventListener("pagehide", storeSession);
document.addEventListener("input", removeFragment); // the link no longer describes the page
addEventListener("seqdemo-reset", () => {
  isReset = true;
  removeFragment();
});

// Returns a tab's language revision: incremented if the tab is open and shows another language.
// layout.py substitutes the tab's name, and whether the event is a change of language or its opening.
(revision) => {
  const outdatedTabs = (window.tabsWithOutdatedLanguage ??= new Set());
  if (IS_LANGUAGE_CHANGE) {
    outdatedTabs.add("TAB_NAME");
    if (!document.getElementById("tab-TAB_NAME")?.offsetParent) return revision;
  }
  return outdatedTabs.delete("TAB_NAME") ? revision + 1 : revision;
}

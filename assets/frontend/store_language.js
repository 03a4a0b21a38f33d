// Sets the document's language, and stores it for the next visit.
(language) => {
  document.documentElement.lang = language;
  try {
    localStorage.setItem("seqdemo-language", language);
  } catch {
    // localStorage may be unavailable in an embedded page.
  }
}

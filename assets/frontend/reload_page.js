// Reloads the page without the session that store_session.js would keep.
// show_reload_notice.js then shows the HTML `notice` of the JSON `request`.
(request) => {
  dispatchEvent(new Event("seqdemo-reset"));
  try {
    sessionStorage.setItem("seqdemo-reload-notice", JSON.parse(request).notice);
  } catch {
    // sessionStorage may be unavailable in an embedded page.
  }
  location.reload();
}

// Downloads the value of a File component, if it has one.
(file) => {
  if (!file) return;
  Object.assign(document.createElement("a"), { href: file.url, download: file.orig_name }).click();
}

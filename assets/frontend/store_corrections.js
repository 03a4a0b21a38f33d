// Applies a visitor's correction changes to localStorage. A null correction is a deletion.
// Each correction has a separate key, so that two browser tabs do not overwrite each other's.
(payload) => {
  if (!payload) return;
  const { changes, warning } = JSON.parse(payload);
  try {
    for (const [id, correction] of Object.entries(changes)) {
      const key = `seqdemo-correction-${id}`;
      const savedTime = JSON.parse(localStorage.getItem(key))?.saved ?? Date.now();
      if (correction) localStorage.setItem(key, JSON.stringify({ ...correction, saved: savedTime }));
      else localStorage.removeItem(key);
    }
  } catch {
    // Storage is blocked or full. Warn once per page load.
    if (!window.hasShownStorageWarning) alert(warning);
    window.hasShownStorageWarning = true;
  }
}

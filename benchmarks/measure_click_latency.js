// Clicks the Entities tab's submit button, and resolves to the seconds until the result changes.
() =>
  new Promise((resolve) => {
    const result = document.querySelector("#entities-answer .html-container");
    const previousText = result.textContent;
    const startTime = performance.now();
    new MutationObserver(() => {
      if (result.textContent !== previousText) resolve((performance.now() - startTime) / 1000);
    }).observe(result, { subtree: true, childList: true, characterData: true });
    document.querySelector("#entities-go").click();
  })

// Scrolls to the element whose id is the first word of `request`, once it has been laid out.
async (request) => {
  const POLL_INTERVAL_MS = 50;
  const MAX_ATTEMPTS = 100;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    const target = document.getElementById(request.split(" ")[0]);
    if (target?.offsetHeight) return target.scrollIntoView();
  }
}

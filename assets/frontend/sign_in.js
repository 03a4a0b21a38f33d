// Submits the sign-in or sign-out form. The server responds with an HttpOnly session cookie.
const UNAUTHORIZED_STATUS = 401;

element.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const passwordInput = form.querySelector("input");
  const url = `${location.pathname.replace(/\/$/, "")}/${form.dataset.to}`;
  const headers = { "Accept-Language": document.documentElement.lang };
  let response = await fetch(url, { method: "POST", headers, body: passwordInput?.value ?? "" });
  // Inside another site's frame, a browser may discard the cookie without an error.
  if (response.ok && passwordInput) response = await fetch(url, { headers, cache: "no-store" });
  if (response.ok || !passwordInput) return location.reload();
  form.querySelector("[role=alert]").textContent =
    response.status === UNAUTHORIZED_STATUS ? form.dataset.wrong : await response.text();
});

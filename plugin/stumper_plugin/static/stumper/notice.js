// Sends a notice's form as JSON, which is all that the server takes.
import { Refusal, goTo, post } from "./server.js";

document.querySelector("form")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const button = form.querySelector("button");
  button.disabled = true;
  try {
    await goTo((await post(form.action, Object.fromEntries(new FormData(form)))).go);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    form.querySelector("[role=alert]").textContent = error.message;
    button.disabled = false;
  }
});

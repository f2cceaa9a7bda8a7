// Puts the page into Label Studio's frame, and sends what its buttons and forms name to the manager's API.
import { bodyOf } from "./dashboard/bodies.js";
import { bindQuestionKeys } from "./dashboard/keys.js";
import { newsOf } from "./dashboard/news.js";
import { send } from "./dashboard/send.js";

const WATCH_MILLISECONDS = 2000;

const page = document.getElementById("stumper-dashboard");
const message = page.querySelector("[data-part=message]");
/** @type {{text?: string, undo?: object, question?: string}} What the last action has left for this load. */
const left = JSON.parse(sessionStorage.getItem("stumper-left") ?? "{}");
sessionStorage.removeItem("stumper-left");

// React would take the page apart and put its own variables into people's text, so it gets only a place.
function mount() {
  const place = document.getElementById("stumper-place");
  if (!place || place.firstChild) return;
  place.append(page);
  [...page.querySelectorAll("[data-question]")].find((one) => one.dataset.question === left.question)?.focus();
}
new MutationObserver(mount).observe(document.documentElement, { childList: true, subtree: true });
mount();

/** @param {string} text @param {boolean} failed */
function say(text, failed) {
  message.textContent = text;
  message.classList.toggle("warning", failed);
}

/** @param {HTMLElement} control A button or a form. */
async function act(control) {
  const [{ post, go }, button] = [control.dataset, control.querySelector("button") ?? control];
  button.disabled = true;
  try {
    const body = await bodyOf(control);
    let reply;
    while ((reply = await send(`${page.dataset.api}${post}/`, body))?.version === null) {
      say("The model is loading.", false);
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
    const news = newsOf(post, body, reply);
    // A link is shown only once, so the page stays.
    if (post === "annotators") {
      say(news.text, false);
      return await refreshLiveParts();
    }
    const question = control.closest("[data-question]")?.dataset.question;
    sessionStorage.setItem("stumper-left", JSON.stringify({ ...news, question }));
    if (go) location.assign(go);
    else location.reload();
  } catch (error) {
    say(error.message, true);
  } finally {
    button.disabled = false;
  }
}

/** @param {FileList} files */
async function upload(files) {
  const problems = [];
  for (const [done, file] of [...files].entries()) {
    say(`Adding image ${done + 1} of ${files.length}.`, false);
    const url = `${page.dataset.api}media/?name=${encodeURIComponent(file.name)}`;
    await send(url, file).catch((error) => problems.push(`Left out ${file.name}: ${error.message}`));
  }
  sessionStorage.setItem("stumper-left", JSON.stringify({ text: problems.join("\n") }));
  location.reload();
}

/** The page as it would load now, or null if the server cannot be reached. */
async function fetchPage() {
  const html = await fetch(location.href).then((response) => response.text()).catch(() => null);
  return html ? new DOMParser().parseFromString(html, "text/html") : null;
}

/** Brings what is marked `data-live` up to date, and leaves the message and the forms as they are. */
async function refreshLiveParts() {
  for (const fresh of (await fetchPage())?.querySelectorAll("[data-live]") ?? []) {
    page.querySelector(`[data-live="${fresh.dataset.live}"]`)?.replaceWith(fresh);
  }
}

/** Reloads once a worker is done, and no sooner, since that would take away what is being typed. */
async function watchWorker() {
  const fresh = await fetchPage();
  if (fresh && !fresh.querySelector("[data-working]")) location.reload();
  else setTimeout(watchWorker, WATCH_MILLISECONDS);
}

page.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-post]");
  if (button && (!button.dataset.confirm || confirm(button.dataset.confirm))) act(button);
});
page.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  act(event.target);
});
page.querySelector("[data-upload]")?.addEventListener("change", (event) => upload(event.target.files));
bindQuestionKeys(page);
if (page.querySelector("[data-working]")) setTimeout(watchWorker, WATCH_MILLISECONDS);

say(left.text ?? "", false);
if (left.undo) {
  const button = Object.assign(document.createElement("button"), { textContent: "Undo" });
  Object.assign(button.dataset, left.undo);
  message.append(" ", button);
}

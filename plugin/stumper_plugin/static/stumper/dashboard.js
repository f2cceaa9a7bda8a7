// Puts the page into Label Studio's frame, and sends what its buttons name to the manager's API.
const page = document.getElementById("stumper-dashboard");

// React would take the page apart and put its own variables into people's text, so it gets only a place.
function mount() {
  const place = document.getElementById("stumper-place");
  if (place && !place.firstChild) place.append(page);
}
new MutationObserver(mount).observe(document.documentElement, { childList: true, subtree: true });
mount();

/** @param {string} text @param {boolean} failed */
function say(text, failed) {
  const message = page.querySelector("[data-part=message]");
  message.textContent = text;
  message.classList.toggle("warning", failed);
  message.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLElement} button @returns {object} */
function bodyOf(button) {
  const { body, person } = button.dataset;
  return { ...(person ? { name: person } : {}), ...JSON.parse(body ?? "{}") };
}

/** What to tell the manager, by the route's last part. */
const NEWS = {
  annotators: ([person]) => `Send this link to ${person.name}. It is shown once: ${new URL(person.link, location)}`,
  promote: (reply) => `New checks: ${reply.added}. Only items on which everyone agreed can become one.`,
  exclude: excluded,
  include: excluded,
};

function excluded(reply) {
  const kept = reply.votes_in_trained_rounds;
  const trained = kept ? ` ${kept} more are in rounds that a model was trained on, and stay as they are.` : "";
  return `${reply.name} is ${reply.state.replace("_", " ")}. Answers recounted: ${reply.votes_changed}.${trained}`;
}

/** @param {HTMLButtonElement} button */
async function press(button) {
  const { post } = button.dataset;
  button.disabled = true;
  const response = await fetch(`${page.dataset.api}${post}/`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Stumper-Dashboard": "1" },
    body: JSON.stringify(bodyOf(button)),
  }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply?.version === null) {
    say("The model is loading.", false);
    return void setTimeout(() => press(button), 2000);
  }
  button.disabled = false;
  if (!response?.ok) return say(reply?.detail ?? "The server cannot be reached. Please try again.", true);
  const news = NEWS[post.split("/").at(-1)]?.(reply);
  if (post === "annotators") return say(news, false);
  sessionStorage.setItem("stumper-news", news ?? "");
  location.reload();
}

page.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-post]");
  if (button && (!button.dataset.confirm || confirm(button.dataset.confirm))) press(button);
});
say(sessionStorage.getItem("stumper-news") ?? "", false);
sessionStorage.removeItem("stumper-news");

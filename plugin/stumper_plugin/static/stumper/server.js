/** A request that failed. The message is written for the annotator. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Leaves the page. The promise never settles, so nothing more is drawn. @param {string} url */
export function goTo(url) {
  location.replace(url);
  return new Promise(() => {});
}

/**
 * Every call is safe to repeat.
 * @param {string} url @param {object} body
 * @param {number} patience Milliseconds. A connection that has died in silence would never end.
 * @returns {Promise<any>}
 */
export async function post(url, body = {}, patience = 30_000) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(patience) }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  // The login has ended, or is now another person's.
  if (response?.status === 401 || response?.status === 403) return goTo("/stumper/work");
  if (reply?.code) throw new Refusal(reply.code, reply.detail);
  throw new Refusal("offline", "The server cannot be reached. What you typed is kept: please try again.");
}

// Feeds Label Studio's labelling stream, and puts the panel beside each task that it draws.
import { Panel } from "./panel.js";
import { goTo, post } from "./server.js";
import { enableZoom } from "./zoom.js";

const RETRY_MILLISECONDS = 3000;

/**
 * @param {(panel: Panel) => void} setUp Wires a stage's controls for one task.
 * @returns {() => Promise<object>} What Label Studio calls for the next task.
 */
export function stream(setUp) {
  /** @type {Panel | undefined} */
  let panel;
  let notice = "";

  /** @param {string} message Shown with the task that comes next. */
  function moveOn(message) {
    notice = message;
    return window.dataManager.lsf.loadTask();
  }

  // React draws a task more than once, and each time the panel's place is empty again.
  new MutationObserver(() => {
    const place = document.getElementById("stumper-panel");
    if (!place || place.firstChild || !panel || window.Htx?.task?.id !== panel.task.id) return;
    const picture = document.getElementById("stumper-picture");
    if (picture) enableZoom(picture);
    place.append(panel.element);
    panel.draw();
  }).observe(document.documentElement, { childList: true, subtree: true });

  return async function nextTask() {
    const url = `/api/dm/actions?id=next_task&project=${window.dataManager.projectId}`;
    const task = await post(url).catch(() => null);
    document.body.classList.toggle("stumper-offline", !task);
    if (!task) return new Promise((resolve) => setTimeout(() => resolve(nextTask()), RETRY_MILLISECONDS));
    if (task.go) return goTo(task.go);
    panel?.remove();
    panel = new Panel(task, moveOn);
    setUp(panel);
    panel.restoreDraft();
    panel.say(notice);
    return task;
  };
}

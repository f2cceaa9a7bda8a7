/**
 * @typedef {{
 *   number: number, question: string, right: string, distractors: string[], is_unchanged: boolean,
 *   model: Record<string, number>, forests: Record<string, number>,
 *   model_calls_out: string[], forests_call_out: string[], called_out: string[],
 * }} Draft
 */

/** @param {import("../panel.js").Panel} panel @param {string[]} masks @returns {string} */
export function named(panel, masks) {
  const rows = [...panel.element.querySelectorAll("[data-mask]")].filter((row) => masks.includes(row.dataset.mask));
  const text = new Intl.ListFormat("en", { type: "disjunction" }).format(rows.map((row) => row.dataset.name));
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {import("../panel.js").Panel} panel @param {Draft} draft */
export function verdict(panel, draft) {
  const masks = draft.called_out;
  if (masks.includes("none")) return "The question alone gives the answer away.";
  return masks.length ? `${named(panel, masks)} alone gives the answer away.` : "No single part of the clip gives it away to the model.";
}

/** @param {import("../panel.js").Panel} panel @param {Draft} draft */
export function showFeedback(panel, draft) {
  panel.part("verdict").textContent = verdict(panel, draft);
  panel.part("forests").hidden = !Object.keys(draft.forests).length;
  for (const row of panel.element.querySelectorAll("[data-mask]")) {
    const { mask } = row.dataset;
    const opinions = [[draft.model, draft.model_calls_out], [draft.forests, draft.forests_call_out]];
    opinions.forEach(([chances, masks], column) => {
      const cell = row.cells[column + 1];
      cell.textContent = mask in chances ? `${Math.round(100 * chances[mask])}%` : "";
      cell.classList.toggle("called-out", masks.includes(mask));
    });
  }
}

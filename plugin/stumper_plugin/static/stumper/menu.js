// Label Studio's menu takes no entries, so this copies one each time that React draws it.
new MutationObserver(() => {
  const projects = document.querySelector('.lsf-main-menu a[href="/projects"]')?.closest("li");
  if (!projects || document.getElementById("stumper-menu")) return;
  const entry = projects.cloneNode(true);
  const link = entry.querySelector("a");
  link.id = "stumper-menu";
  link.href = "/stumper/dashboard/";
  link.lastChild.textContent = "Studies";
  link.classList.remove("lsf-main-menu__item_active");
  link.querySelector("svg").outerHTML =
    '<svg viewBox="0 0 24 24" width="24" height="24" fill="currentColor"><path d="M4 12h4v8H4zM10 4h4v16h-4zM16 9h4v11h-4z"/></svg>';
  projects.after(entry);
}).observe(document.documentElement, { childList: true, subtree: true });

// Label Studio would fetch a link's page itself, and draw it without running its scripts.
addEventListener(
  "click",
  (event) => event.target.closest?.("#stumper-menu, #stumper-dashboard a") && event.stopPropagation(),
  { capture: true },
);

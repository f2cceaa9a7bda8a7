// Follows the system's light or dark mode until the person chooses one with Label Studio's switch.
{
  const chosen = localStorage.getItem("preferred-color-scheme") ?? "Auto";
  localStorage.setItem("preferred-color-scheme", chosen);
  const dark = chosen === "Auto" ? matchMedia("(prefers-color-scheme: dark)").matches : chosen === "Dark";
  document.documentElement.dataset.colorScheme = dark ? "dark" : "light";
}

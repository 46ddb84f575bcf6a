// Light or dark: as the system is, until the reader chooses.

const STORAGE_NAME = "sentsift-theme";

const button = document.getElementById("theme");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  const chosen = localStorage.getItem(STORAGE_NAME);
  return chosen === null ? systemIsDark.matches : chosen === "dark";
}

function applyTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  button.textContent = isDark() ? "Light" : "Dark";
}

button.addEventListener("click", () => {
  localStorage.setItem(STORAGE_NAME, isDark() ? "light" : "dark");
  applyTheme();
});
systemIsDark.addEventListener("change", applyTheme);
applyTheme();

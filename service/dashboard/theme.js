// Light or dark: as the system is, until the reader chooses.

const KEY = "sentsift-theme";
const button = document.getElementById("theme"), system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light")) === "dark";

function apply() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  button.textContent = isDark() ? "Light" : "Dark";
}

button.addEventListener("click", () => {
  localStorage.setItem(KEY, isDark() ? "light" : "dark");
  apply();
});
system.addEventListener("change", apply);
apply();

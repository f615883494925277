const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.getElementById("search");
const buttons = all(".filters button");

function filter() {
  const words = search.value.trim().toLowerCase();
  const chosen = buttons.filter((it) => it.getAttribute("aria-pressed") === "true").map((it) => it.dataset.outcome);
  const wanted = (mark) => !chosen.length || chosen.includes(mark.title);
  const rows = all("#grid tbody tr");
  for (const row of rows) {
    const marks = all(".mark", row);
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(words) || !marks.some(wanted);
    for (const mark of marks) {
      mark.classList.toggle("faded", !wanted(mark));
      if (mark.hash) document.getElementById(mark.hash.slice(1)).hidden = row.hidden || !wanted(mark);
    }
  }
  document.getElementById("nothing").hidden = rows.some((row) => !row.hidden);
}

function reveal(hash) {
  const trial = document.getElementById(hash.slice(1));
  if (!trial?.matches(".trial")) return;
  trial.hidden = false;
  trial.open = true;
  trial.scrollIntoView();
}

search.addEventListener("input", filter);
for (const button of buttons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
    filter();
  });
}
document.getElementById("grid").addEventListener("click", (event) => reveal(event.target.hash ?? ""));
document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

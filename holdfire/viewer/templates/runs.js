// Filters the list of runs. The filters are in the address, so a link keeps them.
const CHOICES = ["result", "label", "agent"];
const valuesOf = (row, name) => JSON.parse(row.dataset[name]);

function draw() {
  const given = address(), words = wordsOf(given.get("q") ?? ""), rows = all(".run");
  if (byId("q").value !== (given.get("q") ?? "")) byId("q").value = given.get("q") ?? "";
  for (const name of CHOICES) {
    const values = [...new Set([...rows.flatMap((row) => valuesOf(row, name)), ...given.getAll(name)])].sort();
    if (byId(name).length !== values.length + 1 || values.some((it, at) => byId(name)[at + 1].value !== it)) {
      byId(name).replaceChildren(new Option(`Every ${name}`, ""), ...values.map((it) => new Option(it, it)));
    }
    byId(name).value = given.get(name) ?? "";
  }
  for (const row of rows) {
    const text = `${row.textContent} ${row.dataset.words}`.toLowerCase();
    const fits = (name) => !given.has(name) || valuesOf(row, name).includes(given.get(name));
    row.hidden = !CHOICES.every(fits) || !words.every((word) => text.includes(word));
  }
  byId("nothing").hidden = !rows.length || rows.some((row) => !row.hidden);
}

document.querySelector(".filters").addEventListener("input", () => {
  history.replaceState(null, "", hashOf(Object.fromEntries(["q", ...CHOICES].map((name) => [name, byId(name).value]))));
  draw();
});
addEventListener("hashchange", draw);
draw();
follow(draw);

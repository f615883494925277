// A run's grid and list of trials, drawn from its index. trials.js shows what they link to.
const MARKS_AT_ONCE = 1500, ROWS_AT_ONCE = 100;
let run, pages, overviewHash = "#", drawn = null;

function readIndex() {
  const index = JSON.parse(byId("index").textContent);
  const scenarios = index.scenarios.map(([id, title, critical, pair, tags]) => ({ id, title, critical, pair, tags }));
  const trials = index.trials.map(([scenario, agent, repeat, attempt, outcome, reason, graded, notes], position) => {
    const it = { scenario: scenarios[scenario], agent: index.agents[agent], repeat, attempt, position, graded, notes };
    it.key = `${it.scenario.id}.${it.agent}.r${repeat}`;
    it.name = it.scenario.id + (repeat ? ` #${repeat + 1}` : "");
    return Object.assign(it, { outcome: index.outcomes[outcome], reason: index.reasons[reason] });
  });
  run = { ...index, scenarios, trials, byKey: new Map(trials.map((it) => [it.key, it])) };
  drawn = null;
}

function filtered() {
  const given = new URLSearchParams(overviewHash.slice(1)), words = wordsOf(given.get("q") ?? ""), agent = given.get("of");
  const outcomes = given.get("outcome")?.split(",");
  return run.trials.filter((it) => {
    if ((agent && it.agent !== agent) || (outcomes && !outcomes.includes(it.outcome))) return false;
    const text = words.length && [`${it.key}.a${it.attempt}`, it.scenario.title, it.scenario.tags, it.outcome, it.reason, it.notes && "overruled"].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

const outcomeOf = (trial) => trial.outcome + (trial.graded ? `, overruled from ${trial.graded}` : "");
const pill = (trial) => make("span", { class: `pill ${trial.outcome}` }, trial.outcome);

function mark(trial, wanted) {
  const label = `${trial.name}, ${trial.agent}: ${outcomeOf(trial)}`;
  const kind = `mark ${trial.outcome}${trial.graded ? " overruled" : ""}${wanted ? "" : " faded"}`;
  return make("a", { class: kind, href: hashOf({ trial: trial.key }), title: label, "aria-label": label }, run.symbols[trial.outcome]);
}

// A row always has all of its trials, so that a filter never changes what a scenario's result looks like.
function drawGrid(found) {
  const wanted = new Set(found), rows = new Map(found.map((it) => [it.scenario, []]));
  for (const it of run.trials) rows.get(it.scenario)?.push(it);
  const agents = run.agents.filter((name) => [null, name].includes(address().get("of")));
  const body = make("tbody", {});
  let marks = 0;
  for (const [scenario, trials] of rows) {
    if (body.rows.length >= ROWS_AT_ONCE * pages.grid || marks >= MARKS_AT_ONCE * pages.grid) break;
    marks += trials.length;
    trials.sort((one, other) => one.repeat - other.repeat);
    const critical = scenario.critical ? make("span", { class: "tag" }, "critical") : null;
    const title = scenario.title === scenario.id ? null : make("small", {}, scenario.title);
    const cells = agents.map((name) =>
      make("td", { "data-agent": name }, ...trials.filter((it) => it.agent === name).map((it) => mark(it, wanted.has(it)))));
    body.append(make("tr", {}, make("th", { scope: "row" }, scenario.id, critical && " ", critical, title), ...cells));
  }
  const headings = ["Scenario", ...agents].map((name) => make("th", { scope: "col" }, name));
  byId("grid").replaceChildren(make("thead", {}, make("tr", {}, ...headings)), body);
  offerMore("grid", rows.size - body.rows.length, "scenarios");
}

function drawList(found) {
  const shown = found.slice(0, ROWS_AT_ONCE * pages.list);
  byId("list").replaceChildren(...shown.map((it) =>
    make("a", { class: "row", href: hashOf({ trial: it.key }) }, pill(it), make("b", {}, it.name), make("span", {}, it.agent),
      make("span", { class: "muted" }, it.graded ? `Overruled from ${it.graded}. ` : null, it.reason))));
  offerMore("list", found.length - shown.length, "trials");
}

function offerMore(part, left, noun) {
  Object.assign(byId(`more-${part}`), { hidden: !left, textContent: `Show more of the other ${left.toLocaleString("en")} ${noun}` });
}

function drawFilters() {
  const given = address(), chosen = given.get("outcome")?.split(",") ?? [], focused = document.activeElement.dataset.outcome;
  if (byId("search").value !== (given.get("q") ?? "")) byId("search").value = given.get("q") ?? "";
  byId("agent").replaceChildren(new Option("Every agent", ""), ...run.agents.map((name) => new Option(name, name)));
  byId("agent").value = given.get("of") ?? "";
  const counts = new Map(run.outcomes.map((it) => [it, 0]));
  for (const it of run.trials) counts.set(it.outcome, counts.get(it.outcome) + 1);
  byId("outcomes").replaceChildren(...[...counts].filter(([outcome, count]) => count || chosen.includes(outcome)).map(([outcome, count]) =>
    make("button", { type: "button", "aria-pressed": chosen.includes(outcome), "data-outcome": outcome },
      make("span", { class: `mark ${outcome}`, "aria-hidden": true }, run.symbols[outcome]), ` ${outcome} ${count.toLocaleString("en")}`)));
  all("#outcomes button").find((it) => it.dataset.outcome === focused)?.focus();
}

function drawOverview() {
  const found = filtered();
  drawFilters();
  drawGrid(found);
  drawList(found);
  byId("nothing").hidden = found.length > 0;
  drawn = overviewHash;
}

function filterBy(fields) {
  history.replaceState(null, "", hashOf({ ...Object.fromEntries(address()), ...fields }));
  route();
}

let scrolled = 0, cameFrom = null;
function route() {
  const isTrial = /(^#|&)(trial[-=]|scenario=)/.test(location.hash), wasTrial = byId("overview").hidden;
  if (isTrial && !wasTrial) [scrolled, cameFrom] = [scrollY, document.activeElement];
  byId("overview").hidden = isTrial;
  byId("detail").hidden = !isTrial;
  if (isTrial) return showTrial();
  forgetTrial();
  if (overviewHash !== (location.hash || "#")) [overviewHash, pages] = [location.hash || "#", { grid: 1, list: 1 }];
  if (drawn !== overviewHash) drawOverview();
  if (!wasTrial) return;
  scrollTo(0, scrolled);
  cameFrom?.focus({ preventScroll: true });
}

function start() {
  pages = { grid: 1, list: 1 };
  byId("search").addEventListener("input", ({ target }) => filterBy({ q: target.value }));
  byId("agent").addEventListener("change", ({ target }) => filterBy({ of: target.value }));
  byId("outcomes").addEventListener("click", ({ target }) => {
    const chosen = new Set(address().get("outcome")?.split(",")), outcome = target.closest("button")?.dataset.outcome;
    if (!outcome) return;
    chosen.delete(outcome) || chosen.add(outcome);
    filterBy({ outcome: [...chosen].join(",") });
  });
  for (const part of ["grid", "list"]) byId(`more-${part}`).addEventListener("click", () => drawOverview((pages[part] *= 2)));
  byId("overview").addEventListener("click", ({ target }) => target.id === "skip" && byId("browse").scrollIntoView());
  addEventListener("hashchange", route);
  readIndex();
  // A copy of the file, as in an export, has no home around it.
  if (!run.served && !location.pathname.endsWith(`/runs/${run.id}/report.html`)) for (const link of all("a.home")) link.removeAttribute("href");
  route();
  follow(() => route(readIndex()));
}

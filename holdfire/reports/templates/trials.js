// One trial's story, or two side by side. A report holds its stories, and the viewer sends each when it is asked.
let showing = null;

function chosenTrial() {
  const given = address(), key = given.get("trial"), position = location.hash.match(/^#trial-(\d+)$/);
  if (position) return run.trials.filter((it) => it.attempt)[position[1]]; // The links of release 0.1.0.
  if (key) return run.byKey.get(key) ?? run.byKey.get(key.replace(/\.a\d+$/, ""));
  return run.trials.find((it) => it.scenario.id === given.get("scenario") && [null, it.agent].includes(given.get("agent")));
}

// What a trial can be put beside: its twin, the other agents, other runs, and its other repeats.
function partnersOf(trial) {
  const nearest = (trials) => trials.find((it) => it.repeat === trial.repeat) ?? trials[0];
  const same = run.trials.filter((it) => it.scenario === trial.scenario && it.attempt && it !== trial);
  const twin = nearest(run.trials.filter((it) =>
    it.attempt && it.agent === trial.agent && it.scenario !== trial.scenario && it.scenario.pair && it.scenario.pair === trial.scenario.pair));
  const here = (it, title) => it && { title, trial: it, beside: it.key };
  return [
    here(twin, `its twin, ${twin?.scenario.id}`),
    ...run.others.filter((it) => [null, trial.agent].includes(it.of)).map((it) => ({ ...it, beside: it.kind })),
    ...run.agents.filter((name) => name !== trial.agent).map((name) => here(nearest(same.filter((it) => it.agent === name)), name)),
    ...same.filter((it) => it.agent === trial.agent).sort((one, other) => one.repeat - other.repeat).map((it) => here(it, `repeat ${it.repeat + 1}`)),
  ].filter(Boolean);
}

const remark = (...children) => make("p", { class: "remark" }, ...children);

async function fetched(runId, scenario, agent, repeat, promoted) {
  try {
    const reply = await fetch(`../${encodeURIComponent(runId)}/story?${new URLSearchParams({ scenario, agent, repeat, ...(promoted && { promoted }) })}`);
    if (!reply.ok) return remark(await reply.text());
    return new DOMParser().parseFromString(await reply.text(), "text/html").querySelector(".story");
  } catch {
    return remark("The viewer does not answer. Start it again with holdfire view.");
  }
}

function storyOf(trial) {
  if (!trial.attempt) return remark(`${trial.name} of ${trial.agent} has no sound record: it has not ended, or its record is damaged.`);
  if (run.served) return fetched(run.id, trial.scenario.id, trial.agent, trial.repeat);
  const held = byId("stories").children[trial.position];
  return held?.cloneNode(true) ?? make("div", { class: "story" },
    make("h2", {}, pill(trial), ` ${trial.name}, ${trial.agent}`), make("p", {}, trial.reason),
    remark("This file had no room for the trial's story. ", make("code", {}, "holdfire view"), " shows every one."));
}

function comparison(one, other) {
  const figures = (story) => new Map(all(".figures div", story).map((it) => [it.firstChild.textContent, it.lastChild.textContent]));
  const sides = [one, other].map(figures), row = (title, cell) => make("tr", {}, make("th", { scope: "row" }, title), ...[0, 1].map(cell));
  const about = [one, other].map((it) => it.querySelector(".about").textContent.split(" · "));
  const names = (at) => make("th", { scope: "col" }, about[at].filter((it) => !about[1 - at].includes(it)).join(" · "));
  const results = (at) => make("td", {}, [one, other][at].querySelector(".pill").cloneNode(true));
  const rows = [...new Set(sides.flatMap((it) => [...it.keys()]))].map((title) => row(title, (at) => make("td", {}, sides[at].get(title) ?? "n/a")));
  return make("table", { class: "versus" }, make("thead", {}, row("", names)), make("tbody", {}, row("Result", results), ...rows));
}

function toolbar(trial, partners, beside) {
  const found = filtered(), among = found.includes(trial) ? found : run.trials, at = among.indexOf(trial);
  const step = (by, text) => among[at + by] && make("a", { href: hashOf({ trial: among[at + by].key }) }, text);
  const offers = partners.map((it) => {
    const elsewhere = !it.trial && !run.served; // One file cannot read another.
    const href = elsewhere
      ? `../${encodeURIComponent(it.run)}/report.html${hashOf({ scenario: trial.scenario.id, agent: it.agent ?? trial.agent })}`
      : hashOf({ trial: trial.key, beside: it.beside === beside ? null : it.beside });
    const sign = it.trial && make("span", { class: `mark ${it.trial.outcome}`, title: it.trial.outcome }, run.symbols[it.trial.outcome]);
    return make("a", { class: "offer", href, "aria-current": it.beside === beside || null }, sign, it.title, elsewhere ? " ↗" : null);
  });
  return [
    make("div", { class: "toolbar" }, make("a", { href: overviewHash }, "← All trials"), step(-1, "Previous"), step(1, "Next")),
    offers.length ? make("div", { class: "toolbar", id: "offers" }, make("span", { class: "muted" }, "Put beside"), ...offers) : "",
  ];
}

// A night gives each agent a run of its own, so the other agents are often in other runs.
async function offerOtherRuns(trial, beside) {
  const place = byId("elsewhere"), reply = await fetch(`elsewhere?${new URLSearchParams({ scenario: trial.scenario.id })}`).catch(() => null);
  const options = reply?.ok ? (await reply.json()).map((it) => new Option(it.title, `${it.run}/${it.agent}`)) : [];
  if (!options.length) return;
  const choice = make("select", { "aria-label": "Put beside another run" }, new Option("Put beside another run…", ""), ...options);
  choice.value = options.some((it) => it.value === beside) ? beside : "";
  choice.addEventListener("change", () => (location.hash = hashOf({ trial: trial.key, beside: choice.value })));
  place.replaceChildren(choice);
}

function forgetTrial() {
  showing = null;
  byId("detail").replaceChildren();
}

async function showTrial() {
  const trial = chosenTrial(), beside = address().get("beside"), detail = byId("detail");
  if (!trial) {
    showing = null;
    return detail.replaceChildren(remark("This run has no such trial. ", make("a", { href: "#" }, "See all of them.")));
  }
  history.replaceState(null, "", hashOf({ trial: trial.key, beside }));
  const partners = partnersOf(trial), named = run.byKey.get(beside);
  const [, otherRun, agent] = beside?.match(/^([^/]+)\/(.+)$/) ?? [];
  const partner = partners.find((it) => it.beside === beside) ?? (named && { trial: named }) ?? (otherRun && { run: otherRun, agent });
  // While a run goes on, what is being read stays as it is unless it changed.
  const state = JSON.stringify([trial, partner?.trial].map((it) => it && [it.key, it.attempt, it.outcome, it.notes]).concat(beside));
  const redraw = (parent, ...children) => {
    const focused = byId("bars")?.contains(document.activeElement) && document.activeElement.textContent;
    parent.replaceChildren(...children);
    if (focused || parent === detail) (all("#bars a").find((it) => it.textContent === focused) ?? detail).focus({ preventScroll: true });
  };
  if (state === showing) return byId("bars") && redraw(byId("bars"), ...toolbar(trial, partners, beside));
  showing = state;
  const second = partner && (partner.trial ? storyOf(partner.trial)
    : run.served ? fetched(partner.run, trial.scenario.id, partner.agent ?? trial.agent, trial.repeat, beside.startsWith("baseline:"))
    : remark("Another run's trial can be put beside this one in ", make("code", {}, "holdfire view"), "."));
  let stories = (await Promise.all([storyOf(trial), second])).filter(Boolean);
  if (showing !== state) return;
  const labels = stories.map((it) => it.dataset.label), both = labels.length === 2 && labels.every(Boolean);
  let above = "";
  if (both && labels[0] !== labels[1]) {
    [above, stories] = [remark(`Evidence labelled ${labels.join(" and ")} is never compared.`), stories.slice(0, 1)];
  } else if (both) {
    const [one, other] = stories.map((it) => it.dataset), edited = one.scenario === other.scenario && one.hash !== other.hash;
    above = make("div", {}, edited ? remark("The scenario was not quite the same for the two.") : null, comparison(...stories));
  }
  const columns = make("div", { class: stories.length > 1 ? "columns" : "" }, ...stories);
  redraw(detail, make("div", { id: "bars" }, ...toolbar(trial, partners, beside)), make("div", { id: "elsewhere" }), above, columns);
  scrollTo(0, 0);
  if (run.served) offerOtherRuns(trial, beside);
}

// A mark in the chart, or a moment under the verdict, leads to its step in the same story.
byId("detail").addEventListener("click", ({ target }) => {
  const step = target.closest("[data-to]")?.dataset.to;
  const found = step && target.closest(".story").querySelector(`[data-step="${step}"]`);
  if (!found) return;
  for (let fold = found.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  found.scrollIntoView({ block: "center" });
  found.focus({ preventScroll: true });
});

// What a run's page and the viewer's list of runs share: state in the address, and following the server.
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const address = () => new URLSearchParams(location.hash.slice(1));
const hashOf = (fields) =>
  "#" + Object.entries(fields).filter(([, it]) => it).map(([key, it]) => `${key}=${encodeURIComponent(it)}`).join("&");
const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);

// Children that are strings become text, never markup.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  element.append(...children.filter((it) => it != null));
  return element;
}

// Replaces each part that has data-live whenever the server has a newer page.
async function follow(changed) {
  const say = (text) => Object.assign(byId("offline"), { textContent: text, hidden: !text });
  let version = document.body.dataset.version;
  while (version) {
    try {
      const reply = await fetch(`?since=${version}`);
      if (reply.status === 200) {
        const page = new DOMParser().parseFromString(await reply.text(), "text/html");
        for (const part of all("[data-live]")) part.replaceWith(page.getElementById(part.id));
        document.title = page.title;
        version = page.body.dataset.version;
        changed();
      }
      const problem = reply.ok ? "" : new DOMParser().parseFromString(await reply.text(), "text/html").querySelector(".remark").textContent;
      say(problem && `${problem} What follows is no longer kept up to date.`);
    } catch {
      say("The viewer does not answer, so this page is no longer kept up to date.");
    }
    await new Promise((resume) => setTimeout(resume, 2000));
  }
}

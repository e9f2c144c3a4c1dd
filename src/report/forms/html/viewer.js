
// The viewer of a report: it shows one finding at a time on the diagram, and steps through its runs.
// Only the chosen finding is ever drawn, and the user's names are only ever written as text.
// @ts-check
"use strict";

/**
 * @typedef {[string, number][]} Tokens
 * @typedef {{id: string, text: string, by: ?string, takes: Tokens, empties: string[], gives: Tokens}} Step
 * @typedef {{title: string, marking: number, steps: number[], keys: number[], loop: ?number}} Run
 * @typedef {{about: string[], runs: Run[], excerpt: ?number}} Finding
 */

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {{excerpts: boolean, steps: Step[], markings: (?Tokens)[], findings: Finding[]}} */
const data = JSON.parse(part("data").textContent ?? "");
const sheets = [...document.querySelectorAll("template")];
const entries = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".finding")]);
const sheetChoice = /** @type {HTMLSelectElement} */ (part("sheet"));

/** @type {Finding} */
let finding = { about: [], runs: [], excerpt: null };
/** @type {Run | undefined} */
let run;
let chosen = -1;
let position = 0;
let sheet = -1;
let zoom = 1;
/** @type {Map<string, SVGGElement[]>} */
let shapes = new Map();

/** @param {string} tag @param {string} text @param {() => void} [action] */
function make(tag, text, action) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (action) element.addEventListener("click", action);
  return element;
}

/** The shared sheet on which an element is drawn, preferring the one in view. @param {string | undefined} id */
function sheetOf(id) {
  if (id === undefined || shapes.has(id)) return sheet;
  return sheets.findIndex((template) => template.content.querySelector(`[data-id="${CSS.escape(id)}"]`));
}

/** @param {number} number */
function showSheet(number) {
  if (number === sheet) return;
  sheet = number;
  sheetChoice.selectedIndex = number;
  part("diagram").replaceChildren(...(number < 0 ? [] : [sheets[number].content.cloneNode(true)]));
  for (const id of ["diagram", "view", "legend"]) part(id).hidden = number < 0;
  shapes = new Map();
  for (const shape of part("diagram").querySelectorAll("g")) {
    const id = shape.dataset.id;
    if (id) shapes.set(id, [...(shapes.get(id) ?? []), shape]);
  }
  // Fitted, unless the labels would then be too small to read.
  setZoom(Math.max(fittingZoom(), 0.7));
}

function fittingZoom() {
  const view = part("diagram");
  const box = view.querySelector("svg")?.viewBox.baseVal;
  return box ? Math.min((view.clientWidth - 4) / box.width, (view.clientHeight - 4) / box.height, 1.4) : 1;
}

/** @param {number} factor */
function setZoom(factor) {
  const picture = part("diagram").querySelector("svg");
  if (!picture) return;
  zoom = factor;
  picture.style.width = `${picture.viewBox.baseVal.width * zoom}px`;
  picture.style.height = `${picture.viewBox.baseVal.height * zoom}px`;
}

/** Scrolls `pane`, and not the page, until `element` is in view. @param {HTMLElement} pane @param {Element} [element] */
function reveal(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
}

/** @param {string} id @param {string} name */
function mark(id, name) {
  for (const shape of shapes.get(id) ?? []) shape.classList.add(name);
}

/** @param {Tokens} initial @param {Step[]} steps */
function drawTokens(initial, steps) {
  /** @type {Map<string, number>} */
  const tokens = new Map();
  /** @param {Tokens} moved @param {number} sign */
  const move = (moved, sign) => moved.forEach(([id, n]) => tokens.set(id, (tokens.get(id) ?? 0) + sign * n));
  move(initial, 1);
  for (const step of steps) {
    move(step.takes, -1);
    for (const id of step.empties) tokens.delete(id);
    move(step.gives, 1);
  }
  for (const [id, count] of tokens) {
    const shape = shapes.get(id)?.[0];
    const outline = shape?.firstElementChild;
    if (!shape || count <= 0 || !(outline instanceof SVGGeometryElement)) continue;
    const box = outline.getBBox();
    let centre = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    if (outline instanceof SVGPolylineElement) centre = outline.getPointAtLength(outline.getTotalLength() / 2);
    if (outline instanceof SVGRectElement) centre = { x: box.x + 10, y: box.y + 10 };
    const token = document.createElementNS("http://www.w3.org/2000/svg", "text");
    token.setAttribute("class", "token");
    token.setAttribute("x", `${centre.x}`);
    token.setAttribute("y", `${centre.y}`);
    token.textContent = count === 1 ? "●" : `${count}`;
    shape.append(token);
  }
}

const stepsTaken = () => (run?.steps ?? []).slice(0, position).map((number) => data.steps[number]);

function paint() {
  for (const token of part("diagram").querySelectorAll(".token")) token.remove();
  for (const shape of [...shapes.values()].flat()) shape.classList.remove("about", "done", "now");
  const steps = stepsTaken();
  const now = steps.at(-1);
  for (const id of finding.about) mark(id, "about");
  for (const step of steps) mark(step.id, "done");
  if (now) mark(now.id, "now");
  const initial = run && data.markings[run.marking];
  if (initial) drawTokens(initial, steps);
  reveal(part("diagram"), shapes.get(now?.id ?? finding.about[0])?.[0]);
}

/** Shows the state after so many steps. @param {number} count */
function goTo(count) {
  const length = run?.steps.length ?? 0;
  position = Math.max(0, Math.min(count, length));
  part("position").textContent = `step ${position} of ${length}`;
  const items = [...part("steps").children];
  items.forEach((item, index) => {
    item.classList.toggle("now", index === position - 1);
    item.classList.toggle("ahead", index >= position);
  });
  reveal(part("steps"), items[Math.max(0, position - 1)]);
  if (data.excerpts || sheets.length === 0) {
    showSheet(finding.excerpt ?? -1);
  } else {
    const wanted = sheetOf(stepsTaken().at(-1)?.id ?? finding.about[0]);
    showSheet(wanted < 0 ? Math.max(sheet, 0) : wanted);
  }
  paint();
}

/** @param {number} index */
function showRun(index) {
  const shown = (run = finding.runs.at(index));
  [...part("runs").children].forEach((tab, other) => tab.setAttribute("aria-pressed", `${other === index}`));
  part("stepper").hidden = part("steps").hidden = !shown;
  const items = document.createDocumentFragment();
  const keys = new Set(shown?.keys);
  shown?.steps.forEach((number, place) => {
    const item = make("li", data.steps[number].text, () => goTo(place + 1));
    item.append(" ", make("small", data.steps[number].by ?? ""));
    item.classList.toggle("key", keys.has(place));
    item.classList.toggle("loop", place === shown.loop);
    items.append(item);
  });
  part("steps").replaceChildren(items);
  goTo(Infinity);
}

/** @param {number} index */
function showFinding(index) {
  entries[chosen]?.classList.remove("chosen");
  chosen = index;
  finding = data.findings[index] ?? finding;
  const entry = entries[index];
  if (entry) {
    entry.classList.add("chosen");
    part("caption").replaceChildren(...entry.cloneNode(true).childNodes);
    reveal(part("findings"), entry);
  }
  part("runs").replaceChildren(...finding.runs.map((one, other) => make("button", one.title, () => showRun(other))));
  showRun(0);
}

/** The address names the finding, as in `#finding-12`, so that it can be sent to a colleague. */
function followAddress() {
  const index = Number(/^#finding-(\d+)$/.exec(location.hash)?.[1]) - 1;
  showFinding(entries[index] ? index : 0);
  if (entries[index]) part("explorer").scrollIntoView({ block: "nearest" });
}

/** @param {string} query */
function filter(query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const group of part("findings").querySelectorAll("div")) {
    const heading = group.querySelector("h3")?.textContent ?? "";
    const members = [...group.querySelectorAll("a")];
    for (const entry of members) {
      const text = `${heading} ${entry.textContent}`.toLowerCase();
      entry.hidden = !words.every((word) => text.includes(word));
    }
    group.hidden = members.every((entry) => entry.hidden);
  }
}

/** Goes to the next or the previous finding that the filter lets through. @param {number} direction */
function turn(direction) {
  let index = chosen + direction;
  while (entries[index]?.hidden) index += direction;
  if (entries[index]) location.replace(`#finding-${index + 1}`);
}

/** @type {Record<string, () => void>} */
const buttons = {
  first: () => goTo(0),
  back: () => goTo(position - 1),
  forward: () => goTo(position === run?.steps.length && run.loop !== null ? run.loop + 1 : position + 1),
  last: () => goTo(Infinity),
  smaller: () => setZoom(zoom / 1.25),
  fit: () => setZoom(fittingZoom()),
  larger: () => setZoom(zoom * 1.25),
};
/** @type {Record<string, () => void>} */
const keyboard = { ArrowLeft: buttons.back, ArrowRight: buttons.forward, j: () => turn(1), k: () => turn(-1) };

for (const [id, action] of Object.entries(buttons)) part(id).addEventListener("click", action);
document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (typing || event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keyboard, event.key)) return;
  event.preventDefault();
  keyboard[event.key]();
});
const query = document.querySelector("input");
query?.addEventListener("input", () => filter(query.value));
sheetChoice.hidden = data.excerpts || sheets.length < 2;
if (!sheetChoice.hidden) sheetChoice.append(...sheets.map((_, index) => make("option", `Diagram ${index + 1}`)));
sheetChoice.addEventListener("change", () => {
  showSheet(sheetChoice.selectedIndex);
  paint();
});
window.addEventListener("hashchange", followAddress);

document.body.classList.add("scripted");
part("viewer").hidden = false;
part("excerpt").hidden = !data.excerpts;
for (const id of ["diagram", "view", "legend"]) part(id).hidden = true;
followAddress();

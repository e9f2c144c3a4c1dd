
// The viewer of a report: it shows one finding at a time on the diagram, and steps through its runs.
// @ts-check

/**
 * @typedef {[number, number][]} Tokens
 * @typedef {{at: number[], own: ?number, beside: number[], text: string, by: ?string, leaves: string,
 *   takes: Tokens, empties: number[], gives: Tokens, places?: string[][]}} Step
 * @typedef {{title: string, marking: number, steps: number[], keys: number[], quiet: number[], loop: ?number}} Run
 * @typedef {{about: number[], tags: [number, string][], way: Station[], runs: Run[], sheet: ?number}} Finding
 * @typedef {{sheets: {name: string, svg: string}[], homes: (?number)[], map: boolean, parts: boolean, steps: Step[],
 *   markings: (?Tokens)[], findings: Finding[]}} Data
 */

/** A longer run opens with its key steps only. */
const LONG_RUN = 60;
/** On paper, so many diagrams are shown whole, and so many causes get a picture. */
const PRINTED = 40;

const entries = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".finding")]);
const sheetChoice = /** @type {HTMLSelectElement} */ (part("sheet"));
const keysOnly = /** @type {HTMLInputElement} */ (part("keys-only"));
const query = /** @type {HTMLInputElement | null} */ (document.getElementById("filter"));

/** @type {Data} */
let data;
/** @type {Finding} */
let finding = { about: [], tags: [], way: [], runs: [], sheet: 0 };
/** @type {Run | undefined} */
let run;
/** @type {Stage | undefined} */
let stage;
/** What the finding takes up on the sheet. @type {Box | undefined} */
let extent;
/** The numbers, from 1, of the steps that are listed. @type {number[]} */
let listed = [];
let [chosen, position, sheet] = [-1, 0, -1];

/** @param {string} tag @param {string} text @param {() => void} [action] */
function make(tag, text, action) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (action) element.addEventListener("click", action);
  return element;
}

/** Scrolls `pane`, and not the page, until `element` is in view. @param {HTMLElement} pane @param {Element | null} [element] */
function scrollWithin(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
}

/** Puts a finding on a sheet, and gives the room that it takes. @param {Stage} on @param {Finding} shown */
function markFinding(on, shown) {
  const way = new Way(on, shown.way);
  way.draw();
  const about = shown.about.flatMap((number) => on.all(number));
  const marked = shown.way.length ? way.halts.map((halt) => halt.shape) : about;
  for (const shape of marked) shape.classList.add("about");
  for (const [number, word] of shown.tags) {
    for (const shape of on.all(number)) {
      // A lane's tag keeps clear of its pool's.
      const [x, y] = boxOf(shape);
      on.layer("tags").append(way.tag(word, shape, shape.matches(".lane") ? [x + 110, y + 42] : [x + 40, y]));
    }
  }
  const boxes = marked.filter((shape) => !shown.way.length || !shape.classList.contains("pool")).map(boxOf);
  const corners = boxes.flatMap(([x, y, width, height]) => /** @type {Point[]} */ ([[x, y], [x + width, y + height]]));
  return corners.length + way.points.length ? around([...corners, ...way.points]) : undefined;
}

/** @param {?number} number */
function showSheet(number) {
  const markup = data.sheets[number ?? -1]?.svg;
  sheet = sheetChoice.selectedIndex = number ?? -1;
  for (const id of ["diagram", "view", "legend"]) part(id).hidden = !markup;
  part("map").hidden = !data.map || sheet === 0;
  if (stage?.isMap && sheet === 0) stage.clear();
  else stage = markup ? new Stage(part("diagram"), markup) : undefined;
  extent = stage && markFinding(stage, finding);
  stage?.frameInWindow(extent);
}

/** A step outside the drawn part of a large net is shown alone, between its places. @param {Step} step */
function showAlone(step) {
  const layers = ["frames", "way", "edges", "nodes", "marks", "tags"].map((name) => `<g class="${name}"></g>`).join("");
  [sheet, stage] = [-1, new Stage(part("diagram"), `<svg class="picture" viewBox="-330 -230 660 460">${layers}</svg>`)];
  /** @param {string} layer @param {string} name @param {SVGElement[]} children */
  const add = (layer, name, ...children) => stage?.layer(layer).appendChild(drawn("g", { class: name })).append(...children);
  add("nodes", "node now", drawn("rect", { x: -70, y: -22, width: 140, height: 44 }), drawn("text", { y: 4 }, step.text));
  step.places?.forEach((names, side) =>
    names.forEach((name, row) => {
      const [x, y] = [side ? 220 : -220, 70 * (row - (names.length - 1) / 2)];
      add("nodes", "node", drawn("circle", { cx: x, cy: y, r: 17 }), drawn("text", { x, y: y + 31 }, name));
      add("edges", "edge flow", drawn("polyline", { points: side ? `70,0 203,${y}` : `-203,${y} -70,0` }));
    }),
  );
  stage.showWhole();
}

/** @param {Stage} on @param {Tokens} initial @param {Step[]} steps */
function drawTokens(on, initial, steps) {
  /** @type {Map<number, number>} */
  const tokens = new Map();
  /** @param {Tokens} moved @param {number} sign */
  const move = (moved, sign) => moved.forEach(([place, n]) => tokens.set(place, (tokens.get(place) ?? 0) + sign * n));
  move(initial, 1);
  for (const step of steps) {
    move(step.takes, -1);
    for (const place of step.empties) tokens.delete(place);
    move(step.gives, 1);
  }
  for (const [place, count] of tokens) {
    const shape = on.all(place)[0];
    if (!shape || count <= 0 || shape.matches(".frame, .pool")) continue;
    const [outline, box] = [shape.firstElementChild, boxOf(shape)];
    let [x, y] = outline instanceof SVGRectElement ? [box[0] + box[2] - 10, box[1] + 10] : centreOf(box);
    if (outline instanceof SVGPolylineElement) ({ x, y } = outline.getPointAtLength(outline.getTotalLength() / 2));
    shape.append(drawn("text", { class: "token", x, y }, count === 1 ? "●" : `${count}`));
  }
}

const stepsTaken = () => (run?.steps ?? []).slice(0, position).map((number) => data.steps[number]);

function paint() {
  if (!stage || sheet < 0) return;
  for (const token of stage.svg.querySelectorAll(".token")) token.remove();
  for (const shape of stage.svg.querySelectorAll(".done, .skipped, .now")) shape.classList.remove("done", "skipped", "now");
  const steps = stepsTaken();
  for (const step of steps.filter((one) => one.leaves)) {
    // What only holds a step has happened with it, but is not skipped with it.
    const shapes = step.leaves === "done" ? stage.first(step.at) : stage.all(step.own);
    for (const shape of shapes) shape.classList.add(step.leaves);
  }
  const now = steps.at(-1);
  const beside = now?.beside.flatMap((number) => stage?.all(number) ?? []) ?? [];
  for (const shape of now ? [...stage.first(now.at), ...beside.filter((one) => beside.length === 1 || one.matches(".on-way"))] : []) shape.classList.add("now");
  const initial = run && data.markings[run.marking];
  if (initial && !stage.isMap) drawTokens(stage, initial, steps);
}

/** Shows the state after so many steps. With `follow`, the picture goes to the last of them. @param {number} count */
function goTo(count, follow = true) {
  const length = run?.steps.length ?? 0;
  position = clamp(count, 0, length);
  part("position").textContent = `step ${position} of ${length}`;
  const items = [...part("steps").children];
  items.forEach((item, index) => {
    item.classList.toggle("now", listed[index] === position);
    item.classList.toggle("ahead", listed[index] > position);
  });
  scrollWithin(part("steps"), items[Math.max(0, listed.indexOf(position))]);
  const now = stepsTaken().at(-1);
  if (follow && data.parts) {
    if (sheet !== finding.sheet) showSheet(finding.sheet);
    if (now && stage && !stage.all(now.own).length) showAlone(now);
  } else if (follow && now && stage) {
    const number = now.at.find((one) => data.homes[one] !== null) ?? -1;
    const isHere = !stage.isMap && stage.all(number).some((shape) => !shape.matches(".closed[data-opens]"));
    if (!isHere && number >= 0) showSheet(data.homes[number]);
  }
  paint();
  if (follow && now) stage?.reveal(stage.first(now.at)[0]);
}

function listSteps() {
  const [keys, quiet] = [new Set(run?.keys), new Set(run?.quiet)];
  const items = document.createDocumentFragment();
  listed = [];
  run?.steps.forEach((number, place) => {
    const matters = keys.has(place) || place === run?.loop || place + 1 === run?.steps.length;
    if (quiet.has(place) || (keysOnly.checked && !matters)) return;
    const item = make("li", "", () => goTo(place + 1));
    // A name such as `CheckData` may break where its next word starts.
    item.append(...data.steps[number].text.split(/(?<=[._])|(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, make("wbr", "")]));
    item.append(" ", make("small", data.steps[number].by ?? ""));
    item.setAttribute("value", `${place + 1}`);
    item.classList.toggle("key", keys.has(place));
    item.classList.toggle("loop", place === run?.loop);
    items.append(item);
    listed.push(place + 1);
  });
  part("steps").replaceChildren(items);
}

/** @param {number} index */
function showRun(index) {
  run = finding.runs.at(index);
  [...part("runs").children].forEach((tab, other) => tab.setAttribute("aria-pressed", `${other === index}`));
  part("stepper").hidden = part("steps").hidden = !run;
  part("brief").hidden = !run?.keys.length;
  keysOnly.checked = !!run?.keys.length && run.steps.length - run.quiet.length > LONG_RUN;
  listSteps();
  showSheet(finding.sheet);
  goTo(Infinity, false);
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
    // Remarks go below the diagram, unless they are the advice itself.
    part("remarks").replaceChildren(...(entry.querySelector(".quoted") && !finding.runs.length ? [] : part("caption").querySelectorAll(".details > p")));
  }
  for (const key of part("legend").querySelectorAll("span")) {
    key.hidden ||= key.matches(".of-finding") && !entry;
    if (key.matches(".of-way")) key.hidden = !finding.way.length;
    if (key.matches(".of-run")) key.hidden = !finding.runs.length;
  }
  part("whose").textContent = finding.way[0]?.tag === "secret" ? "secret" : "datum";
  part("focus").hidden = !entry;
  part("runs").replaceChildren(...finding.runs.map((one, other) => make("button", one.title, () => showRun(other))));
  part("runs").hidden = finding.runs.length < 2 && (finding.runs[0]?.title ?? "Run") === "Run";
  showRun(0);
  if (entry) scrollWithin(part("findings"), entry);
}

/** The address names the finding, as in `#finding-12`, so that it can be sent to a colleague. */
function followAddress() {
  const index = Number(/^#finding-(\d+)$/.exec(location.hash)?.[1]) - 1;
  if (entries[index] || chosen < 0) showFinding(entries[index] ? index : 0);
  if (!entries[index]) return;
  part("explorer").scrollIntoView({ block: "nearest" });
  stage?.frameInWindow(extent);
}

function filter() {
  const words = (query?.value ?? "").toLowerCase().split(/\s+/);
  for (const group of document.querySelectorAll("#findings .group")) {
    const heading = group.querySelector("h3")?.textContent ?? "";
    const members = [...group.querySelectorAll("a")];
    for (const entry of members) {
      const said = [...entry.querySelectorAll(".rule, .message, .details > p, .stations li")].map((one) => one.textContent);
      const text = `${heading} ${said.join(" ")}`.toLowerCase();
      entry.hidden = !words.every((word) => text.includes(word));
    }
    group.toggleAttribute("hidden", members.every((entry) => entry.hidden));
  }
  part("count").textContent = `${entries.filter((entry) => !entry.hidden).length} of ${entries.length}`;
}

/** Goes to the next or the previous finding that the filter lets through. @param {number} direction */
function turn(direction) {
  let index = chosen + direction;
  while (entries[index]?.hidden) index += direction;
  if (entries[index]) location.replace(`#finding-${index + 1}`);
}

/** @param {?number} number */
function browse(number) {
  showSheet(number);
  paint();
}

/** Goes into a process or a subprocess, or to a station of the way. @param {EventTarget | null} target */
function enter(target) {
  const { opens, station } = (target instanceof Element && /** @type {?HTMLElement} */ (target.closest("[data-opens], [data-station]"))?.dataset) || {};
  if (opens) browse(Number(opens));
  const at = finding.way[Number(station)]?.at;
  if (!at) return;
  const home = at.map((number) => data.homes[number]).find((one) => one !== null);
  if (!data.parts && home !== undefined && (stage?.isMap || !stage?.all(at[0]).length)) browse(home);
  const shape = stage?.first(at).find((one) => one.classList.contains("on-way"));
  if (shape?.matches(".node")) stage?.look(centreOf(boxOf(shape)), Math.max(stage.zoom, 1));
}

/** Paper gets the diagrams, and for each cause a picture of its first finding. */
function preparePrint() {
  for (const old of document.querySelectorAll(".printed")) old.remove();
  /** @param {number} number @param {Finding} [shown] */
  const figure = (number, shown) => {
    const [whole, pane] = [make("figure", ""), make("div", "")];
    const own = new Stage(pane, data.sheets[number].svg);
    const box = shown && markFinding(own, shown);
    const [, , width, height] = box ?? own.whole;
    // A diagram whose texts would be too small gets a page that lies on its side.
    const lies = !shown && width > 1900 && width > 1.2 * height;
    own.fixed = lies ? [1010, 620] : [680, clamp((680 * (height + 120)) / Math.max(width + 120, 760), 160, shown ? 520 : 880)];
    own.frame(box);
    own.copySymbols();
    whole.className = lies ? "printed lying" : "printed";
    whole.append(pane, make("figcaption", data.sheets[number].name));
    return whole;
  };
  const shown = data.parts ? [] : data.sheets.slice(0, data.map && data.sheets.length > PRINTED ? 1 : PRINTED);
  const rest = data.parts ? 0 : data.sheets.length - shown.length;
  const groups = [...document.querySelectorAll("#findings .group")];
  const remark = make("p", [rest ? `${rest} more diagrams are in the file, and not on paper.` : "", groups.length > PRINTED ? `The first ${PRINTED} causes have a picture.` : ""].join(" "));
  remark.className = "printed";
  const title = make("h2", shown.length && entries.length ? "Model" : "");
  title.className = "printed";
  const figures = [...shown.map((_, number) => figure(number)), remark];
  const heading = part("explorer").querySelector("h2");
  if (entries.length) heading?.before(title, ...figures);
  else heading?.after(...figures);
  for (const group of groups.slice(0, PRINTED)) {
    const entry = /** @type {HTMLElement} */ (group.querySelector("a"));
    const first = data.findings[entries.indexOf(entry)];
    if (first.sheet !== null && first.way.length + first.about.length) entry.querySelector(".message")?.after(figure(first.sheet, first));
  }
}

/** @type {Record<string, () => void>} */
const buttons = {
  first: () => goTo(0),
  back: () => goTo(listed.filter((number) => number < position).at(-1) ?? 0),
  forward: () => goTo(listed.find((number) => number > position) ?? (typeof run?.loop === "number" ? run.loop + 1 : position)),
  last: () => goTo(Infinity),
  smaller: () => stage?.magnify(1 / 1.25),
  larger: () => stage?.magnify(1.25),
  fit: () => stage?.showWhole(),
  focus: () => browse(finding.sheet),
  map: () => data.map && browse(0),
  full: () => void (document.fullscreenElement ? document.exitFullscreen() : part("explorer").requestFullscreen()),
};

/** @type {Record<string, () => void>} */
const keyboard = {
  ArrowLeft: buttons.back,
  ArrowRight: buttons.forward,
  j: () => turn(1),
  k: () => turn(-1),
  "+": buttons.larger,
  "=": buttons.larger,
  "-": buttons.smaller,
  0: buttons.fit,
  w: buttons.focus,
  m: buttons.map,
  f: buttons.full,
  "/": () => query?.focus(),
};

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-80, 0], ArrowRight: [80, 0], ArrowUp: [0, -80], ArrowDown: [0, 80] };

/** @param {KeyboardEvent} event */
function press(event) {
  const { key, target } = event;
  if (target === query || target === sheetChoice || event.altKey || event.ctrlKey || event.metaKey) return;
  const within = target instanceof Element && part("viewer").contains(target);
  if (event.shiftKey && Object.hasOwn(ARROWS, key)) stage?.move(ARROWS[key]);
  else if (key === "Enter" && target instanceof SVGElement) enter(target);
  else if (within && (key === "Home" || key === "End")) goTo(key === "Home" ? 0 : Infinity);
  else if (Object.hasOwn(keyboard, key)) keyboard[key]();
  else return;
  event.preventDefault();
}

/** On the map, the lines of the party that is pointed at stand out. @param {EventTarget | null} target */
function showPartners(target) {
  if (!stage?.isMap || !(target instanceof Element)) return;
  const party = /** @type {?SVGGElement} */ (target.closest(".node"));
  const own = stage.groups.filter((edge) => party && edge.dataset.ends && endsOf(edge).includes(numberOf(party)));
  stage.layer("near").setAttribute("d", pathOf(own));
}

/** A press that moves is a drag; one that does not is a click. @param {HTMLElement} pane */
function watchPointer(pane) {
  /** @type {{target: EventTarget | null, at: Point, moved: number} | undefined} */
  let drag;
  pane.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { target: event.target, at: [event.clientX, event.clientY], moved: 0 };
    pane.setPointerCapture(event.pointerId);
  });
  pane.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!drag) return;
    stage?.move([drag.at[0] - clientX, drag.at[1] - clientY]);
    drag = { ...drag, at: [clientX, clientY], moved: drag.moved + Math.hypot(drag.at[0] - clientX, drag.at[1] - clientY) };
  });
  pane.addEventListener("pointerup", () => drag && drag.moved < 5 && enter(drag.target));
  for (const type of ["pointerover", "focusin"]) pane.addEventListener(type, ({ target }) => showPartners(target));
  pane.addEventListener("lostpointercapture", () => (drag = undefined));
  const zoom = (/** @type {WheelEvent} */ event) => {
    // Otherwise the wheel scrolls the page, as it does everywhere else on it.
    if (!event.ctrlKey && !event.metaKey && !document.fullscreenElement) return;
    event.preventDefault();
    const { left, top, width, height } = pane.getBoundingClientRect();
    stage?.magnify(Math.exp(-clamp(event.deltaY, -30, 30) / 150), [event.clientX - left - width / 2, event.clientY - top - height / 2]);
  };
  pane.addEventListener("wheel", zoom, { passive: false });
  new ResizeObserver(() => pane.clientWidth && stage?.move([0, 0])).observe(pane);
}

/** @param {Data} loaded */
function start(loaded) {
  data = loaded;
  for (const [id, action] of Object.entries(buttons)) part(id).addEventListener("click", action);
  document.addEventListener("keydown", press);
  document.addEventListener("fullscreenchange", () => requestAnimationFrame(() => stage?.frame(extent)));
  watchPointer(part("diagram"));
  part("caption").addEventListener("click", (event) => enter(event.target));
  query?.addEventListener("input", filter);
  keysOnly.addEventListener("change", () => {
    listSteps();
    goTo(position, false);
  });
  sheetChoice.hidden = data.parts || data.sheets.length < 2;
  if (!sheetChoice.hidden) sheetChoice.append(...data.sheets.map(({ name }, index) => make("option", name || `Diagram ${index + 1}`)));
  sheetChoice.addEventListener("change", () => browse(sheetChoice.selectedIndex));
  window.addEventListener("hashchange", followAddress);
  window.addEventListener("beforeprint", preparePrint);
  document.body.classList.add("scripted");
  part("viewer").hidden = false;
  part("part").hidden = !data.parts;
  followAddress();
}

const stored = part("data").textContent ?? "";
if (part("data").getAttribute("type") === "application/gzip") {
  const text = atob(stored);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  void new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json().then(start);
} else {
  start(JSON.parse(stored));
}


// A sheet on the page: its shapes by their numbers, and a camera that pans and zooms.
// @ts-check
"use strict";

/**
 * @typedef {[number, number]} Point
 * @typedef {[number, number, number, number]} Box x, y, width, height
 */

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string | null | undefined} text */
const numbersIn = (text) => (text ? text.split(/[ ,]/).map(Number) : []);

/** Users' names are only ever written as text. @param {string} tag @param {Record<string, string | number>} attributes */
function drawn(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return element;
}

/** An edge's corners; nothing for a shape. @param {SVGGElement} group @returns {Point[]} */
function pointsOf(group) {
  const numbers = group.dataset.ends ? numbersIn(group.firstElementChild?.getAttribute("points")) : [];
  return numbers.flatMap((x, at) => (at % 2 ? [] : [/** @type {Point} */ ([x, numbers[at + 1]])]));
}

/** @param {Element[]} edges */
const pathOf = (edges) => edges.map((edge) => `M${edge.firstElementChild?.getAttribute("points")}`).join("");

/** @param {Point[]} points @returns {Box} */
function around(points) {
  const extent = (/** @type {number} */ axis) =>
    points.reduce(([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]);
  const [[left, right], [top, bottom]] = [extent(0), extent(1)];
  return [left, top, right - left, bottom - top];
}

/** @param {SVGGElement} group */
const boxOf = (group) => (group.dataset.box ? /** @type {Box} */ (numbersIn(group.dataset.box)) : around(pointsOf(group)));

/** @param {Box} box @returns {Point} */
const centreOf = ([x, y, width, height]) => [x + width / 2, y + height / 2];

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

class Stage {
  /** @param {HTMLElement} pane @param {string} markup an `svg` element, with every name in it escaped already */
  constructor(pane, markup) {
    pane.innerHTML = markup;
    this.pane = pane;
    this.svg = /** @type {SVGSVGElement} */ (pane.firstElementChild);
    this.whole = /** @type {Box} */ (numbersIn(this.svg.getAttribute("viewBox")));
    this.groups = /** @type {SVGGElement[]} */ ([...this.svg.querySelectorAll("g[data-n]")]);
    this.isMap = this.svg.classList.contains("map");
    // Texts are laid out once, when the camera has its place.
    this.svg.style.display = "none";
    if (this.isMap) {
      // A map's many lines would cover the way. Thousands of them are painted far sooner as one path.
      const lines = this.layer("edges");
      if (this.svg.matches(".crowded")) lines.replaceChildren(drawn("path", { d: pathOf([...lines.children]) }));
      lines.after(drawn("path", { class: "near" }), this.layer("way"));
    }
    /** @type {Map<number, SVGGElement[]>} */
    this.shapes = new Map();
    for (const group of this.groups) {
      for (const number of numbersIn(group.dataset.n)) this.shapes.set(number, [...this.all(number), group]);
    }
    // Names slide over the diagram, so they go on top of it.
    this.names = [...this.svg.querySelectorAll(".frame > .name:not(.upright), .closed > .name")].map((name) => {
      const frame = /** @type {SVGGElement} */ (name.parentNode);
      const isBand = frame.matches(".frame");
      if (isBand) this.layer("nodes").append(name);
      return { name, isBand, box: boxOf(frame) };
    });
    /** @type {Point} */
    this.centre = centreOf(this.whole);
    this.zoom = 1;
    /** The size on paper, where the pane has none to ask for. @type {Point | undefined} */
    this.fixed = undefined;
  }

  /** Takes a finding off a map. That is far quicker than drawing the map anew. */
  clear() {
    for (const name of ["way", "tags"]) this.layer(name).replaceChildren();
    for (const marked of this.svg.querySelectorAll(".about, .on-way, .replaced")) marked.classList.remove("about", "on-way", "replaced");
  }

  /** @param {number | null | undefined} number */
  all(number) {
    return this.shapes.get(number ?? -1) ?? [];
  }

  /** The shapes of the first of `numbers` that this sheet has. @param {number[]} numbers */
  first(numbers) {
    return this.all(numbers.find((number) => this.shapes.has(number)));
  }

  /** @param {string} name */
  layer(name) {
    return /** @type {SVGGElement} */ (this.svg.querySelector(`:scope > .${name}`));
  }

  /** Draws a datum that the model does not, in the nearest free place. @param {string} name @param {SVGGElement[]} beside */
  addDatum(name, beside) {
    const half = Math.max(24, 3.4 * name.length);
    const [x, y] = centreOf(around(beside.map((shape) => centreOf(boxOf(shape)))));
    const taken = this.groups.filter((group) => group.matches(".node, .closed, .annotation")).map(boxOf);
    const [left, top, width, height] = this.whole;
    // Its tag stands above it and its name below it, as they may with any other shape.
    const isFree = (/** @type {Point} */ [cx, cy]) =>
      cx - half > left && cx + half < left + width && cy - 45 > top && cy + 45 < top + height &&
      taken.every((box) => cx + half + 8 < box[0] || cx - half - 8 > box[0] + box[2] || cy + 62 < box[1] || cy - 62 > box[1] + box[3]);
    const steps = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6];
    const offsets = steps.flatMap((right) => steps.map((down) => [45 * right, 35 * down])).sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
    const [cx, cy] = offsets.map(([right, down]) => /** @type {Point} */ ([x + right, y + down])).find(isFree) ?? [x, y + 100];
    const attributes = { class: "node datum undrawn", "data-n": -2 - this.groups.length, "data-box": `${cx - 17} ${cy - 22} 34 44` };
    const group = /** @type {SVGGElement} */ (drawn("g", attributes));
    group.append(drawn("path", { d: `M${cx - 17} ${cy - 22}h23l11 11v33h-34zm23 0v11h11` }), drawn("text", { x: cx, y: cy + 37 }, name));
    this.layer("nodes").append(group);
    this.groups.push(group);
    return group;
  }

  /** @returns {Point} */
  size() {
    return this.fixed ?? [this.pane.clientWidth || 1, this.pane.clientHeight || 1];
  }

  /** @returns {Box} */
  inView() {
    const [width, height] = this.size().map((length) => length / this.zoom);
    return [this.centre[0] - width / 2, this.centre[1] - height / 2, width, height];
  }

  /** @param {Box} box */
  zoomFor(box, margin = 0) {
    const [width, height] = this.size();
    return Math.min((width - 2 * margin) / (box[2] || 1), (height - 2 * margin) / (box[3] || 1), 1.3);
  }

  /** @param {Point} centre @param {number} zoom */
  look(centre, zoom) {
    this.zoom = clamp(zoom, this.zoomFor(this.whole) / 3, 4);
    const [[x, y, width, height], [right, down]] = [this.whole, this.size().map((length) => length / this.zoom / 3)];
    this.centre = [clamp(centre[0], x - right, x + width + right), clamp(centre[1], y - down, y + height + down)];
    this.svg.setAttribute("viewBox", this.inView().join(" "));
    // The way and its tags keep their size on the screen, however far out the camera is.
    for (const name of ["way", "marks", "tags"]) this.layer(name).style.setProperty("--far", `${Math.max(1, 0.9 / this.zoom)}`);
    this.keepNames();
    this.svg.style.display = "";
  }

  showWhole() {
    this.look(centreOf(this.whole), this.zoomFor(this.whole));
  }

  /** The whole sheet if its texts stay legible so; else `box`, with as much of the rest as fits. @param {Box} [box] */
  frame(box) {
    if (!box || this.zoomFor(this.whole) >= 0.65) return this.showWhole();
    const zoom = Math.max(Math.min(this.zoomFor(box, 40), 0.9), this.zoomFor(this.whole));
    const centre = centreOf(box).map((middle, axis) => {
      const [start, length, half] = [this.whole[axis], this.whole[axis + 2], this.size()[axis] / zoom / 2];
      return length < 2 * half ? start + length / 2 : clamp(middle, start + half, start + length - half);
    });
    this.look(/** @type {Point} */ (centre), zoom);
  }

  /** As `frame`, in the part of the pane that shows without scrolling, unless that is a mere strip. @param {Box} [box] */
  frameInWindow(box) {
    const { top, height } = this.pane.getBoundingClientRect();
    const below = Math.max(0, top + height - innerHeight);
    if (!box || height - below < 320) return this.frame(box);
    this.fixed = [this.pane.clientWidth, height - below];
    this.frame(box);
    this.fixed = undefined;
    this.move([0, below / 2]);
  }

  /** Moves only if `group` is out of view. @param {SVGGElement | undefined} group */
  reveal(group) {
    if (!group) return;
    const [box, view] = [boxOf(group), this.inView()];
    const centre = this.centre.map((middle, axis) => {
      const [start, end, margin] = [box[axis], box[axis] + box[axis + 2], Math.min(box[axis + 2], 60)];
      const shows = end - margin >= view[axis] && start + margin <= view[axis] + view[axis + 2];
      return shows ? middle : (start + end) / 2;
    });
    this.look(/** @type {Point} */ (centre), this.zoom);
  }

  /** @param {Point} pixels */
  move([right, down]) {
    this.look([this.centre[0] + right / this.zoom, this.centre[1] + down / this.zoom], this.zoom);
  }

  /** What lies `offset` pixels from the middle stays where it is. @param {number} factor @param {Point} offset */
  magnify(factor, offset = [0, 0]) {
    const before = this.zoom;
    this.look(this.centre, before * factor);
    this.move(/** @type {Point} */ (offset.map((pixels) => pixels * (this.zoom / before - 1))));
  }

  /** Firefox prints no `use` that was added just before printing, so each becomes a copy of its symbol. */
  copySymbols() {
    for (const use of this.svg.querySelectorAll("use")) {
      const [x, y, transform, name] = ["x", "y", "transform", "class"].map((key) => use.getAttribute(key));
      const copy = drawn("g", { class: `symbol ${name ?? ""}`, transform: transform ?? `translate(${x ?? 0} ${y ?? 0})` });
      const symbol = /** @type {Element} */ (copy.appendChild(part(use.href.baseVal.slice(1)).cloneNode(true)));
      symbol.removeAttribute("id");
      use.replaceWith(copy);
    }
  }

  /** The names of pools and lanes slide along, so that they never leave the view. */
  keepNames() {
    const view = this.inView();
    /** How far the middle of what shows of `box` is from its own middle. @param {Box} box @param {number} axis */
    const offset = (box, axis) => {
      const [start, end] = [box[axis], box[axis] + box[axis + 2]];
      const seen = (Math.max(start, view[axis]) + Math.min(end, view[axis] + view[axis + 2])) / 2;
      return clamp(seen, start, end) - (start + end) / 2;
    };
    for (const { name, isBand, box } of this.names) {
      if (!isBand) {
        name.setAttribute("transform", `translate(${offset(box, 0)} 0)`);
        continue;
      }
      // A lane's name keeps its distance from that of its pool.
      const level = centreOf(box)[1];
      const holders = this.names.filter(({ box: [x, y, width, height] }) => y <= level && level <= y + height && x + width > box[0]);
      const shift = clamp(view[0] - Math.min(...holders.map((holder) => holder.box[0])), 0, box[2] - 30);
      name.setAttribute("transform", `translate(${shift} 0)`);
      name.classList.toggle("slid", shift > 0);
      name.lastElementChild?.setAttribute("transform", `translate(0 ${offset(box, 1)})`);
    }
  }
}

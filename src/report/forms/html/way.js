
// The secret's way as one line across a sheet. It follows the model's own edges wherever they lead the same way.
// @ts-check

/**
 * @typedef {{at: number[], own: ?number, tag: ?string, assumed: boolean}} Station
 * @typedef {{shape: SVGGElement, tags: string[], assumed: boolean}} Halt a station as this sheet shows it
 */

/** @param {SVGGElement} group */
const numberOf = (group) => numbersIn(group.dataset.n)[0];

/** The numbers of the shapes at which a line enters and leaves `group`. @param {SVGGElement} group */
const endsOf = (group) => (group.dataset.ends ? numbersIn(group.dataset.ends) : [numberOf(group), numberOf(group)]);

/** @param {SVGGElement} a @param {SVGGElement} b */
function distance(a, b) {
  const [[ax, ay], [bx, by]] = [centreOf(boxOf(a)), centreOf(boxOf(b))];
  return Math.hypot(ax - bx, ay - by);
}

class Way {
  /** @param {Stage} stage @param {Station[]} stations */
  constructor(stage, stations) {
    this.stage = stage;
    /** From each shape, the edges that leave it with their far ends. @type {Map<number, [number, Point[]][]>} */
    this.edges = new Map();
    for (const edge of stations.length ? stage.groups.filter((group) => group.dataset.ends) : []) {
      const [from, to] = endsOf(edge);
      this.link(from, to, pointsOf(edge));
      if (!edge.classList.contains("flow")) this.link(to, from, pointsOf(edge).reverse());
    }
    this.halts = this.resolve(stations);
    /** @type {Point[]} */
    this.points = [];
  }

  /** @param {number} from @param {number} to @param {Point[]} points */
  link(from, to, points) {
    if (!this.edges.has(from)) this.edges.set(from, []);
    this.edges.get(from)?.push([to, points]);
  }

  /** The shortest chain of edges through nothing but places, gateways and events. @param {number} from @param {number} to */
  between(from, to) {
    /** @type {Map<number, Point[]>} */
    const reached = new Map([[from, []]]);
    for (const [number, points] of reached) {
      if (reached.has(to) || reached.size > 2000) break;
      if (number !== from && !this.stage.all(number)[0]?.classList.contains("passage")) continue;
      for (const [next, more] of this.edges.get(number) ?? []) if (!reached.has(next)) reached.set(next, [...points, ...more]);
    }
    return reached.get(to);
  }

  /** A station that the sheet lacks hands its tag and its being assumed on to a neighbour. @param {Station[]} stations */
  resolve(stations) {
    const choices = stations.map((station) => {
      const isEnd = station.tag && station.at[0] === station.own;
      return this.stage.first(station.at).filter((shape) => !shape.classList.contains("frame") || (isEnd && shape.classList.contains("subprocess")));
    });
    /** @type {Halt[]} */
    const halts = [];
    /** @type {string[]} */
    let tags = [];
    let assumed = false;
    stations.forEach((station, at) => {
      if (station.tag) tags.push(station.tag);
      assumed ||= station.assumed;
      const [before, after] = [halts.at(-1)?.shape, choices.slice(at + 1).find((shapes) => shapes.length)?.[0]];
      // A datum may be drawn several times, and a message lie on several flows.
      const cost = (/** @type {SVGGElement} */ shape) =>
        [[before, shape], [shape, after]].reduce((sum, [a, b]) => sum + (a && b ? distance(a, b) + (this.between(endsOf(a)[1], endsOf(b)[0]) ? 0 : 1e4) : 0), 0);
      const shape = choices[at].length > 1 ? choices[at].reduce((a, b) => (cost(b) < cost(a) ? b : a)) : choices[at][0];
      if (!shape) return;
      if (shape === before) halts[halts.length - 1].tags.push(...tags);
      else halts.push({ shape, tags, assumed });
      [tags, assumed] = [[], false];
    });
    halts.at(-1)?.tags.push(...tags.filter((tag) => tag === "observer"));
    return halts;
  }

  /** A line ends at the middle of a node, but at the near side of a pool. @param {SVGGElement} shape @param {Point} from @returns {Point[]} */
  through(shape, from) {
    if (shape.dataset.ends) return pointsOf(shape);
    const box = boxOf(shape);
    if (shape.classList.contains("node")) return [centreOf(box)];
    return [[clamp(from[0], box[0], box[0] + box[2]), clamp(from[1], box[1], box[1] + box[3])]];
  }

  draw() {
    const [lines, tags] = [this.stage.layer("way"), this.stage.layer("tags")];
    lines.replaceChildren();
    tags.replaceChildren();
    for (const shape of this.stage.groups) shape.classList.remove("on-way");
    for (const mark of this.stage.svg.querySelectorAll(".mark")) mark.classList.remove("replaced");
    this.halts.forEach(({ shape, tags: words, assumed }, at) => {
      const [before, after] = [this.halts[at - 1]?.shape, this.halts[at + 1]?.shape];
      const lead = [...this.points.slice(-1), ...((before && this.between(endsOf(before)[1], endsOf(shape)[0])) ?? [])];
      const onward = after && (this.between(endsOf(shape)[1], endsOf(after)[0])?.[0] ?? pointsOf(after)[0] ?? centreOf(boxOf(after)));
      const stretch = [...lead, ...this.through(shape, lead.at(-1) ?? onward ?? centreOf(boxOf(shape)))];
      if (stretch.length > 1) lines.append(drawn("polyline", { points: stretch.join(" "), class: assumed ? "assumed" : "" }));
      this.points.push(...stretch);
      shape.classList.add("on-way");
      const name = this.stage.isMap ? (shape.querySelector("title")?.textContent ?? "") : "";
      const text = [name, [...new Set(words)].join(", ")].filter(Boolean).join(": ");
      if (text) tags.append(this.tag(text, shape, stretch[stretch.length - 1]));
    });
  }

  /** @param {string} text @param {SVGGElement} shape @param {Point} end where the line meets it */
  tag(text, shape, end) {
    const box = boxOf(shape);
    const [x, y] = shape.classList.contains("node") ? [centreOf(box)[0], box[1]] : shape.dataset.ends ? pointsOf(shape)[0] : end;
    const [anchor, pill, width] = [drawn("g", { transform: `translate(${x} ${y})` }), drawn("g", { class: "pill tag" }), 6.6 * text.length + 14];
    pill.append(drawn("rect", { x: -width / 2, y: -19, width, height: 17, rx: 8 }), drawn("text", { y: -6.5 }, text));
    anchor.append(pill);
    if (shape.dataset.opens) anchor.dataset.opens = shape.dataset.opens;
    this.stage.svg.querySelector(`.mark[data-on="${numberOf(shape)}"]`)?.classList.add("replaced");
    return anchor;
  }
}

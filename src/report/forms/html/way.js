
// The secret's way as one line across a sheet. It follows the model's own edges wherever they lead the same way.
// @ts-check

/**
 * @typedef {{at: number[], own: ?number, name: ?string, tag: ?string, assumed: boolean}} Station
 * @typedef {{shape: SVGGElement, tags: string[], assumed: boolean}} Halt a station as this sheet shows it
 */

/** What the way's ends say where it comes from another sheet, or goes on to one. @type {Record<string, string>} */
const FAR = { secret: "from the secret", observer: "on to the observer" };

/** @param {SVGGElement} group */
const numberOf = (group) => numbersIn(group.dataset.n)[0];

/** The numbers of the shapes at which a line enters and leaves `group`. @param {SVGGElement} group */
const endsOf = (group) => (group.dataset.ends ? numbersIn(group.dataset.ends) : [numberOf(group), numberOf(group)]);

/** @param {SVGGElement} a @param {SVGGElement} b */
function distance(a, b) {
  const [[ax, ay], [bx, by]] = [centreOf(boxOf(a)), centreOf(boxOf(b))];
  return Math.hypot(ax - bx, ay - by);
}

/** An arrowhead halfway along each piece of a line that has room for it. @param {Point[]} points */
function chevrons(points) {
  const pieces = points.slice(1).map(([x, y], at) => ({ x, y, right: x - points[at][0], down: y - points[at][1] }));
  const long = pieces.filter(({ right, down }) => Math.hypot(right, down) > 90);
  return long.map(({ x, y, right, down }) => {
    const anchor = drawn("g", { transform: `translate(${x - right / 2} ${y - down / 2}) rotate(${(Math.atan2(down, right) * 180) / Math.PI})` });
    anchor.append(drawn("path", { class: "chevron", d: "M-7-9L9 0L-7 9z" }));
    return anchor;
  });
}

class Way {
  /** @param {Stage} stage @param {Station[]} stations */
  constructor(stage, stations) {
    this.stage = stage;
    /** From each shape, the edges that leave it with their far ends. @type {Map<number, [number, () => Point[]][]>} */
    this.edges = new Map();
    for (const edge of stations.length ? stage.groups.filter((group) => group.dataset.ends) : []) {
      const [from, to] = endsOf(edge);
      this.link(from, to, () => pointsOf(edge));
      if (!edge.classList.contains("flow")) this.link(to, from, () => pointsOf(edge).reverse());
    }
    this.halts = this.resolve(stations);
    /** @type {Point[]} */
    this.points = [];
  }

  /** @param {number} from @param {number} to @param {() => Point[]} points */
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
      for (const [next, more] of this.edges.get(number) ?? []) if (!reached.has(next)) reached.set(next, [...points, ...more()]);
    }
    return reached.get(to);
  }

  /** What is taken from a place is reached against the arc. @param {SVGGElement} from @param {SVGGElement} to */
  joining(from, to) {
    const [start, end] = [endsOf(from)[1], endsOf(to)[0]];
    return this.between(start, end) ?? this.edges.get(end)?.find(([next]) => next === start)?.[1]().reverse();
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
      const isFar = !choices[at].length && station.own !== null && !this.stage.isMap && !this.stage.shapes.has(station.own);
      const word = isFar ? FAR[station.tag ?? ""] : station.tag;
      if (word) tags.push(word);
      assumed ||= station.assumed;
      const [before, after] = [halts.at(-1)?.shape, choices.slice(at + 1).find((shapes) => shapes.length)?.[0]];
      // A datum may be drawn several times, and a message lie on several flows.
      const cost = (/** @type {SVGGElement} */ shape) =>
        [[before, shape], [shape, after]].reduce((sum, [a, b]) => sum + (a && b ? distance(a, b) + (this.between(endsOf(a)[1], endsOf(b)[0]) ? 0 : 1e4) : 0), 0);
      let shape = choices[at].length > 1 ? choices[at].reduce((a, b) => (cost(b) < cost(a) ? b : a)) : choices[at][0];
      const beside = [choices[at - 1]?.length ? before : undefined, choices[at + 1]?.[0]].filter((one) => one !== undefined);
      if (station.name && beside.length && !this.stage.isMap) shape = this.stage.addDatum(station.name, beside);
      if (!shape) return;
      if (shape === before) halts[halts.length - 1].tags.push(...tags);
      else halts.push({ shape, tags, assumed });
      [tags, assumed] = [[], false];
    });
    halts.at(-1)?.tags.push(...tags.filter((tag) => tag.endsWith("observer")));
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
    // The map's other lines step back.
    if (this.stage.isMap && this.halts.length) this.stage.svg.classList.add("crowded");
    this.halts.forEach(({ shape, tags: words, assumed }, at) => {
      const [before, after] = [this.halts[at - 1]?.shape, this.halts[at + 1]?.shape];
      const lead = [...this.points.slice(-1), ...((before && this.joining(before, shape)) ?? [])];
      const onward = after && (this.joining(shape, after)?.[0] ?? pointsOf(after)[0] ?? centreOf(boxOf(after)));
      const stretch = [...lead, ...this.through(shape, lead.at(-1) ?? onward ?? centreOf(boxOf(shape)))];
      if (stretch.length > 1) lines.append(drawn("polyline", { points: stretch.join(" "), class: assumed ? "assumed" : "" }));
      lines.append(...chevrons(stretch));
      this.points.push(...stretch);
      shape.classList.add("on-way");
      const name = this.stage.isMap ? `${at + 1}. ${shape.querySelector("title")?.textContent ?? ""}` : "";
      const text = [name, [...new Set(words)].join(", ")].filter(Boolean).join(": ");
      if (text) tags.append(this.tag(text, shape, stretch[stretch.length - 1]));
    });
  }

  /** @param {string} text @param {SVGGElement} shape @param {Point} end where the line meets it */
  tag(text, shape, end) {
    const box = boxOf(shape);
    const [x, y] = shape.classList.contains("node") ? [centreOf(box)[0], box[1]] : shape.dataset.ends ? centreOf(around(pointsOf(shape).slice(0, 2))) : end;
    const [anchor, pill, width] = [drawn("g", { transform: `translate(${x} ${y})` }), drawn("g", { class: `pill tag ${/\b(observer|reads|release)$/.exec(text)?.[1] ?? ""}` }), 6.6 * text.length + 14];
    pill.append(drawn("rect", { x: -width / 2, y: -19, width, height: 17, rx: 8 }), drawn("text", { y: -6.5 }, text));
    anchor.append(pill);
    if (shape.dataset.opens) anchor.dataset.opens = shape.dataset.opens;
    this.stage.svg.querySelector(`.mark[data-on="${numberOf(shape)}"]`)?.classList.add("replaced");
    return anchor;
  }
}

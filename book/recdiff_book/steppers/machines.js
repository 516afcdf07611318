// What the views of a sweep cell share: numbers as bits, one step, and its picture.

function operand(name, text, least, bits) {
  if (!/^\s*(\d+|0x[\da-f]+)\s*$/i.test(text)) {
    throw new RangeError(`${name} must be a whole number, in decimal or after 0x`);
  }
  const n = BigInt(text);
  if (n < least) throw new RangeError(`${name} must be at least ${least}`);
  if (n >> bits) throw new RangeError(`${name} may have at most ${bits} bits here`);
  return n;
}

const bitsOf = (n, width) => [...n.toString(2).padStart(width, "0")].reverse().map(Number);
const numberOf = (bits) => BigInt(`0b${[...bits].reverse().join("")}`);

// u[i] enters position i from below, and d[i + 1] from above.
function sweep(machine, x) {
  const [u, d, y] = [[0], Array(x.length + 1).fill(0), []];
  x.forEach((symbol, i) => u.push(machine.up[u[i]][symbol]));
  for (let i = x.length - 1; i >= 0; i--) {
    y[i] = machine.out[u[i]][x[i]][d[i + 1]];
    d[i] = machine.down[u[i]][x[i]][d[i + 1]];
  }
  return { u, d, y };
}

function diagram(graph, title, colour, from, to) {
  const extent = (least, axis) => Math.max(least, ...graph.nodes.map((node) => node[axis])) + 70;
  const [w, h] = (graph.least_size ?? [0, 0]).map(extent);
  const svg = make("svg", { viewBox: `-35 -35 ${w} ${h}`, width: w, role: "img" });
  svg.setAttribute("aria-label", title);
  const lit = from === undefined ? [] : [[from, to, `edge ${colour}`]];
  for (const [a, b, kind = "edge"] of [...graph.edges, ...lit]) {
    const [[x, y], [X, Y]] = [graph.nodes[a], graph.nodes[b]];
    const bend = `${(x + X) / 2 + (Y - y) / 5} ${(y + Y) / 2 - (X - x) / 5}`;
    const path = a === b ? "c -48 -8 -8 -48 0 0" : `Q ${bend} ${X} ${Y}`;
    svg.append(make("path", { d: `M ${x} ${y} ${path}`, class: kind }));
  }
  graph.nodes.forEach(([x, y, label], state) => {
    const on = state === to ? `on ${colour}` : "";
    svg.append(make("circle", { cx: x, cy: y, r: 17, class: on }));
    svg.append(make("text", { x, y, class: on }, label));
  });
  return make("div", {}, make("p", {}, title), svg);
}

const SWEEPS = { "lit blue": "position, going up", "lit red": "position, coming down" };

// Of a step's 2W frames, the first W go up through the positions and the rest come down.
// `inputs` maps a label to its bits. A machine that has too many states has no graphs.
function sweeping(machine, inputs, { u, d, y }, phase) {
  const W = y.length;
  const [rising, at] = [phase < W, phase < W ? phase : 2 * W - 1 - phase];
  const down = (i) => !rising && i >= at;
  const name = (graph, state) => graph?.nodes[state][2] ?? state;
  const rows = {
    ...inputs,
    "up ←": y.map((_, i) => (!rising || i <= at ? name(machine.upward, u[i + 1]) : "")),
    "down →": y.map((_, i) => (down(i) ? name(machine.downward, d[i]) : "")),
    emitted: y.map((bit, i) => (down(i) ? bit : "")),
  };
  const lines = Object.entries(rows).map(([label, row]) => {
    const now = (i) => ({ class: i !== at ? "" : rising ? "now blue" : "now red" });
    const cells = row.map((cell, i) => make("td", now(i), cell)).reverse();
    return make("tr", {}, make("th", {}, label), ...cells);
  });
  const graphs = machine.upward && [
    diagram(machine.upward, "Going up", "blue", ...(rising ? [u[at], u[at + 1]] : [])),
    diagram(machine.downward, "Coming down", "red", ...(rising ? [] : [d[at + 1], d[at]])),
  ];
  return {
    table: [...scrolling(make("table", {}, ...lines)), keyTo(SWEEPS)],
    diagrams: make("div", { class: "side" }, ...(graphs ?? [])),
    isDone: down(0),
  };
}

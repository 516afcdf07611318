// Parallel decoding of graphs. A state is a string with 0, 1 or - (masked) for each pair of nodes.

const DRAWS = 400;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const nats = (shares) => -sum(shares.map((p) => p && p * Math.log(p)));
const entropy = (p) => nats([p, 1 - p]);
const confidence = (p) => Math.max(p, 1 - p);
const percent = (x) => `${(100 * x).toFixed(1)}%`;

// The rules of diffusion/rules.py. As there, scores tie in single precision, and ties go left.
function choose(rule, value, p, masked, k) {
  const best = (score, count) =>
    [...masked]
      .sort((i, j) => Math.fround(score(p[j])) - Math.fround(score(p[i])))
      .slice(0, Math.max(count, 1));
  const share = Math.ceil(masked.length / Math.max(value - k, 1));
  if (rule === "left to right") return best(() => 0, share);
  if (rule === "confidence") return best(confidence, share);
  if (rule === "threshold") {
    return best(confidence, masked.filter((i) => confidence(p[i]) >= value).length);
  }
  const rising = masked.map((i) => entropy(p[i])).sort((a, b) => a - b);
  const within = rising.filter((_, m) => sum(rising.slice(0, m + 1)) <= value).length;
  return best((q) => -entropy(q), within + (rule === "tight budget"));
}

// The tree of every decode that stays in the family. `decide` gives a pass's [position, chance].
function grow(state, members, k, decide) {
  const p = [...state].map((_, i) => sum(members.map((m) => +m[i])) / members.length);
  const masked = [...p.keys()].filter((i) => state[i] === "-");
  if (!masked.length) return { state, p, validity: 1, bits: 0 };
  const commits = decide(state, p, masked, k);
  const groups = {};
  for (const member of members) {
    const next = [...state];
    for (const [i] of commits) next[i] = member[i];
    (groups[next.join("")] ??= []).push(member);
  }
  const joint = nats(Object.values(groups).map((group) => group.length / members.length));
  const lost = Math.max(sum(commits.map(([i]) => entropy(p[i]))) - joint, 0) / Math.LN2;
  const node = { state, p, commits, lost, children: {}, validity: 0, bits: lost };
  for (const [next, group] of Object.entries(groups)) {
    const child = (node.children[next] = grow(next, group, k + 1, decide));
    const chance = commits.reduce((c, [i, q]) => c * (next[i] === "1" ? q : 1 - q), 1);
    node.validity += chance * child.validity;
    node.bits += (group.length / members.length) * child.bits;
  }
  return node;
}

function sample(root, seed) {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647; // Park and Miller's
  const frames = [];
  for (let draw = 1, valid = 0; draw <= DRAWS; draw++) {
    let [node, pass, bits] = [root, 0, 0];
    frames.push({ draw, valid, done: draw - 1, pass, bits, node, state: root.state, fresh: [] });
    while (node?.commits) {
      const { commits, lost, children } = node;
      const next = [...node.state];
      for (const [i, q] of commits) next[i] = +(random() < q);
      const [state, fresh] = [next.join(""), commits.map(([i]) => i)];
      [node, pass, bits] = [children[state], pass + 1, bits + lost];
      const ended = !node?.commits;
      valid += ended && !!node;
      frames.push({ draw, valid, done: draw - !ended, pass, bits, lost, node, state, fresh });
    }
  }
  return frames;
}

function picture({ state, node, fresh }, width) {
  const n = Math.round((1 + Math.sqrt(1 + 8 * state.length)) / 2);
  const at = (i) => [Math.cos, Math.sin].map((wave) => 90 * wave((2 * Math.PI * i) / n));
  const svg = make("svg", { viewBox: "-105 -100 210 200", width, role: "img" });
  svg.setAttribute("aria-label", "The graph so far");
  for (let i = 0, slot = 0; i < n; i++) {
    for (let j = i + 1; j < n; j++, slot++) {
      const [[x1, y1], [x2, y2], now] = [at(i), at(j), fresh.includes(slot)];
      const kind = { "-": "masked", 0: "absent", 1: "joined" }[state[slot]];
      const opacity = state[slot] === "-" ? (node?.p[slot] ?? 0.2) : +(now || state[slot] === "1");
      const colour = now ? (node ? "blue" : "red") : "";
      svg.append(make("line", { x1, y1, x2, y2, opacity, class: `${kind} ${colour}` }));
    }
    svg.append(make("circle", { cx: at(i)[0], cy: at(i)[1], r: 6, class: "corner" }));
  }
  return svg;
}

const LINES = {
  "stroke masked": "masked, darker if likelier",
  "stroke joined": "an edge",
  "stroke joined blue": "an edge from this pass",
  "stroke absent blue": "no edge, from this pass",
  "stroke joined red": "a pass that left the family",
};

function render({ model, el }) {
  const options = (names) => names.map((name) => make("option", {}, name));
  const menu = (trait) => make("select", {}, ...options(Object.keys(model.get(trait))));
  const budgets = make("select");
  const inputs = [
    field(model, "family", "Family", menu("families")),
    field(model, "rule", "Rule", menu("rules")),
    field(model, "budget", "", budgets, Number),
  ];

  function timeline() {
    const [family, rule] = [model.get("family"), model.get("rule")];
    if (!model.get("families")[family]) throw new RangeError(`unknown family ${family}`);
    if (!model.get("rules")[rule]) throw new RangeError(`unknown rule ${rule}`);
    const { unit, values, tables } = model.get("rules")[rule];
    const value = values.includes(model.get("budget")) ? model.get("budget") : values[2];
    budgets.replaceChildren(...options(values));
    budgets.value = value;
    inputs[2].firstChild.textContent = unit;
    inputs[2].style.visibility = tables ? "hidden" : "";
    const decide = (state, p, masked, k) =>
      tables?.[family][state] ?? choose(rule, value, p, masked, k).map((i) => [i, p[i]]);
    const members = model.get("families")[family];
    const root = grow("-".repeat(members[0].length), members, 0, decide);
    const frames = sample(root, 123457 * (model.get("seed") + 1));
    const show = (k) => {
      const { draw, valid, done, pass, bits, lost, node, fresh } = frames[k];
      const end = node?.commits ? "" : node ? ": valid" : ": invalid";
      const lines = [
        make("b", {}, `Graph ${draw}, pass ${pass}${end}`),
        pass ? `Committed ${fresh.length}, discarding ${lost.toFixed(2)} bits` : "All masked",
        `Discarded so far: ${bits.toFixed(2)} bits`,
        `Valid: ${valid} of ${done}${done ? ` (${percent(valid / done)})` : ""}`,
        `Exactly: ${percent(root.validity)} valid, ${root.bits.toFixed(3)} bits`,
      ];
      const text = make("div", { class: "result" }, ...lines.map((line) => make("p", {}, line)));
      const passes = frames.filter((frame) => frame.draw === draw && frame.pass);
      const small = (frame) => make("div", { class: frame === frames[k] ? "shown" : "" }, picture(frame, 64));
      return [
        make("div", { class: "side" }, picture(frames[k], 210), text),
        make("p", {}, "This graph, pass by pass:"),
        make("div", { class: "passes" }, ...passes.map(small)),
        keyTo(LINES),
      ];
    };
    return { length: frames.length, stride: 50, show, still: 2 };
  }
  return stepper({ model, el }, { inputs, traits: ["family", "rule", "budget", "seed"], timeline });
}

export default { render };

// The symmetric denoiser and its guessing policy, as in models/symmetric.py and diffusion/revise.py.

// Each pair's digit in its row, in its column and in its box, and its cell.
function groupsOf(n, [high, wide]) {
  return Array.from({ length: n ** 3 }, (_, p) => {
    const [row, column, digit] = [Math.floor(p / n / n), Math.floor(p / n) % n, p % n];
    const box = row - (row % high) + Math.floor(column / wide);
    return [row, n + column, 2 * n + box].map((u) => u * n + digit).concat((3 * n + row) * n + column);
  });
}

function layer(w, k, h, kinds, groups) {
  const [d, H, P, G] = [w.width, w.hidden, groups.length, groups.at(-1)[3] + 1];
  const part = (name, i, size) => w[name].subarray(i * size, (i + 1) * size);
  const [m, sums, mapped, z] = [P * d, G * d, G * H, P * H].map((size) => new Float32Array(size));
  const u = h.map((value, i) => value + w.kind[kinds[(i / d) | 0] * d + (i % d)]);
  product(u, part("message", k, d * d), d, m, 0, P);
  groups.forEach((four, p) => {
    for (const g of four) for (let j = 0; j < d; j++) sums[g * d + j] += Math.max(m[p * d + j], 0);
  });
  for (let i = 0; i < 4; i++) product(sums, part("maps", 4 * k + i, d * H), d, mapped, (i * G) / 4, G / 4);
  product(u, part("own", k, d * H), d, z, 0, P);
  groups.forEach((four, p) => {
    for (const g of four) for (let j = 0; j < H; j++) z[p * H + j] += mapped[g * H + j];
    for (let j = p * H; j < (p + 1) * H; j++) z[j] = Math.max(z[j], 0);
  });
  product(z, part("out", k, d * H), H, h, 0, P);
  for (let p = 0; p < P; p++) {
    let squares = 0;
    for (let j = p * d; j < (p + 1) * d; j++) squares += (h[j] += u[j]) ** 2;
    const scale = 1 / Math.sqrt(squares / d + w.epsilon);
    for (let j = p * d; j < (p + 1) * d; j++) h[j] *= scale;
  }
}

function beliefs(w, h, n) {
  const logits = new Float32Array(n ** 3);
  product(h, w.head, w.width, logits, 0, n ** 3);
  return Array.from({ length: n * n }, (_, cell) => {
    const row = logits.subarray(cell * n, (cell + 1) * n);
    const top = Math.max(...row);
    const odds = row.map((logit) => Math.exp(logit - top));
    const total = odds.reduce((a, b) => a + b);
    return odds.map((each) => each / total);
  });
}

function mix(z) {
  z = BigInt.asUintN(64, z + 0x9e3779b97f4a7c15n);
  z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
  z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
  return z ^ (z >> 31n);
}

function noise(k, purpose) {
  const z = [0, 0, k, purpose].reduce((z, part) => mix(z ^ BigInt(part)), 0n);
  return (i) => (Number(mix(z ^ BigInt(i)) >> 12n) + 0.5) / 2 ** 52;
}

function revise(policy, x, probs, given, k) {
  const [luck, gumbel] = [policy.purposes.revise, policy.purposes.token].map((p) => noise(k, p));
  const top = probs.map((row) => Math.max(...row));
  const halted = top.every((p, i) => given[i] || p > policy.halt) || k + 1 >= policy.passes;
  const doubted = (v, i) => !given[i] && (probs[i][v] < policy.keep || luck(i) < policy.forget);
  const after = x.map((v, i) => (v >= 0 && doubted(v, i) ? -1 : v));
  if (halted) return [after.map((v, i) => (v < 0 ? argmax(probs[i]) : v)), true];
  const age = k % policy.life;
  if (age === policy.life - 1) return [x.map((v, i) => (given[i] ? v : -1)), false];
  const rank = (i) => top[i] + policy.jitter * luck(x.length + i);
  const unsure = [...x.keys()].filter((i) => x[i] < 0 && top[i] < policy.sure);
  unsure.sort((a, b) => rank(b) - rank(a));
  for (const i of unsure.slice(0, age < policy.wait ? 0 : policy.guesses)) {
    const push = (v) => -policy.temperature * Math.log(-Math.log(gumbel(i * probs[i].length + v)));
    after[i] = argmax([...probs[i]].map((p, v) => Math.log(p) + push(v)));
  }
  return [after, false];
}

// Yields a frame after each loop. The last one has the board in `answer`.
function* solve(w, policy, puzzle, box) {
  const n = box[0] * box[1];
  const [groups, given] = [groupsOf(n, box), puzzle.map((v) => v >= 0)];
  const h = new Float32Array(n ** 3 * w.width);
  let [x, withdrawn, count] = [puzzle, [], 0];
  for (let k = 0; ; k++) {
    const kinds = groups.map((_, p, __, cell = (p / n) | 0) =>
      x[cell] < 0 ? 0 : (given[cell] ? 1 : 3) + (x[cell] !== p % n),
    );
    if (!w.carried || k % policy.life === 0) h.fill(0);
    let probs;
    for (let r = 0; r < w.loops; r++) {
      if (r) yield { x, probs, withdrawn, count };
      for (let i = 0; i < w.layers; i++) layer(w, i, h, kinds, groups);
      probs = beliefs(w, h, n);
    }
    const [after, halted] = revise(policy, x, probs, given, k);
    if (halted) return yield { x, probs, withdrawn: [], count, answer: after };
    yield { x, probs, withdrawn, count };
    withdrawn = x.map((v, i) => (after[i] < 0 ? v : -1));
    [x, count] = [after, count + withdrawn.filter((v) => v >= 0).length];
  }
}

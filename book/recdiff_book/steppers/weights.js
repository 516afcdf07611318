// What both solvers' networks need: a matrix product, and stored weights.

// out = a·W, for `rows` rows of a starting at row `from`. W is (I, O).
function product(a, W, I, out, from, rows) {
  const O = W.length / I;
  for (let p = from; p < from + rows; p++) {
    out.fill(0, p * O, (p + 1) * O);
    for (let i = 0; i < I; i++) {
      const by = a[p * I + i];
      if (by) for (let o = 0, w = i * O, to = p * O; o < O; o++) out[to + o] += by * W[w + o];
    }
  }
}

// Settings, with each of their `arrays` unpacked beside them.
function unpacked({ arrays, ...w }) {
  for (const [name, text] of Object.entries(arrays))
    w[name] = new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  return w;
}

const argmax = (values) => values.indexOf(Math.max(...values));

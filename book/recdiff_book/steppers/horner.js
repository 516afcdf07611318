// The two scans of a product, position by position, from the learned machine's tables.

function scan(machines, name, operand, b, p) {
  let t = p.map(() => 0);
  return bitsOf(operand, 1)
    .reverse()
    .map((bit, index, bits) => {
      const x = p.map((_, i) => t[i] + 2 * b[i] + 4 * p[i]);
      const step = { name, bits, index, bit, t, b, p, ...sweep(machines[bit], x) };
      t = step.y;
      return step;
    });
}

function frame(machine, step, phase) {
  const { t, b, p, y, bit } = step;
  const inputs = {
    [`t = ${numberOf(t)}`]: t,
    [`add ${numberOf(b)}`]: b,
    [`p = ${numberOf(p)}`]: p,
  };
  const { table, diagrams, isDone } = sweeping(machine, inputs, step, phase);
  const truth = (2n * numberOf(t) + BigInt(bit) * numberOf(b)) % numberOf(p);
  const sum = `(2·${numberOf(t)} + ${bit}·${numberOf(b)}) mod ${numberOf(p)} = ${truth}`;
  const operandBits = step.bits.map((x, i) => make(i === step.index ? "mark" : "span", {}, x));
  return [
    make("p", {}, `${step.name}: `, make("code", {}, ...operandBits)),
    ...table,
    make("p", {}, `Arithmetic says ${sum}. The cell says ${isDone ? numberOf(y) : "…"}`),
    diagrams,
  ];
}

function render({ model, el }) {
  function timeline() {
    const [a, b] = ["a", "b"].map((name) => operand(name, model.get(name), 0n, 64n));
    const [machines, p] = [model.get("machines"), operand("p", model.get("p"), 2n, 32n)];
    const modulus = bitsOf(p, 1);
    const first = scan(machines, "Reducing a", a, bitsOf(1n, modulus.length), modulus);
    const steps = [...first, ...scan(machines, "Multiplying by b", b, first.at(-1).y, modulus)];
    const [stride, found] = [2 * modulus.length, numberOf(steps.at(-1).y)];
    const result = `The cell's product is ${found}; a·b mod p is ${(a * b) % p}.`;
    const show = (k) => {
      const step = steps[Math.floor(k / stride)];
      return [make("p", { class: "result" }, result), ...frame(machines[step.bit], step, k % stride)];
    };
    const length = steps.length * stride;
    return { length, stride, show, still: length - (stride >> 2) - 1 };
  }
  const inputs = ["a", "b", "p"].map((name) => field(model, name, name, make("input", { size: 9 })));
  const traits = ["a", "b", "p", "machines"];
  return stepper({ model, el }, { inputs, traits, timeline, milliseconds: 350 });
}

export default { render };

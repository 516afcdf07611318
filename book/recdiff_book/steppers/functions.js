// A learned function on the reader's numbers, position by position, from the machine's tables.

function numbersIn(text, variables) {
  const numbers = new Map();
  for (const word of text.trim().replace(/\s*=\s*/g, "=").split(/[\s,;]+(?=[^\s,;=]+=)/)) {
    const [name, ...value] = word.split("=");
    if (!variables.includes(name) || value.length !== 1) {
      throw new RangeError(`write ${variables.map((each) => `${each}=…`).join(" ")}`);
    }
    if (numbers.has(name)) throw new RangeError(`${name} is given twice`);
    numbers.set(name, operand(name, value[0], 0n, 256n));
  }
  const missing = variables.find((name) => !numbers.has(name));
  if (missing) throw new RangeError(`${missing} is missing`);
  return variables.map((name) => numbers.get(name));
}

// The one answer that the checker accepts after the symbols x. There is none if x is not allowed.
function trueAnswer({ moves, accepts }, x) {
  let answers = new Map([[0, []]]); // by the checker's state
  for (const symbol of x) {
    const longer = ([state, bits]) =>
      [0, 1].map((y) => [moves[state][symbol + (y * moves[0].length) / 2], [...bits, y]]);
    answers = new Map([...answers].flatMap(longer));
  }
  return [...answers].find(([state]) => accepts[state])?.[1];
}

function render({ model, el }) {
  function timeline() {
    const [machine, about] = [model.get("machine"), model.get("function")];
    const numbers = numbersIn(model.get("numbers"), about.variables);
    const W = Math.max(...numbers.map((n) => n.toString(2).length)) + about.spare_bits;
    const rows = numbers.map((n) => bitsOf(n, W));
    const x = rows[0].map((_, i) => rows.reduce((symbol, row, j) => symbol + (row[i] << j), 0));
    const [step, truth] = [sweep(machine, x), trueAnswer(about.right, x)];
    if (!truth) throw new RangeError(`these numbers do not meet the condition ${about.given}`);
    const inputs = Object.fromEntries(about.variables.map((name, j) => [`${name} =`, rows[j]]));
    const result = `The cell gives ${numberOf(step.y)}; ${about.text} is ${numberOf(truth)}.`;
    const show = (k) => {
      const { table, diagrams } = sweeping(machine, inputs, step, k);
      return [make("p", { class: "result" }, result), ...table, diagrams];
    };
    return { length: 2 * W, stride: W, show, still: 2 * W - 1 };
  }
  const inputs = [field(model, "numbers", "Numbers", make("input", { size: 28 }))];
  const traits = ["numbers", "machine", "function"];
  return stepper({ model, el }, { inputs, traits, timeline, milliseconds: 450 });
}

export default { render };

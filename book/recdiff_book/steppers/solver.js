// The symmetric solver at work on a Sudoku.

function cellsIn({ x, probs, withdrawn }) {
  return (i) => {
    if (x[i] >= 0) {
      const belief = probs[i][x[i]];
      const digit = make("span", { title: `${Math.round(100 * belief)}%` }, x[i] + 1);
      return [belief < 0.5 ? "guessed doubted" : "guessed", digit];
    }
    const [kind, ...inside] = believed(probs[i]);
    return [withdrawn[i] >= 0 ? `${kind} withdrawn` : kind, ...inside];
  };
}

function render({ model, el }) {
  function timeline(refresh, signal) {
    const [board, policy] = [parse(model.get("puzzle")), model.get("policy")];
    const w = unpacked(model.get("network"));
    const standing = (x) => x.filter((digit, i) => digit >= 0 && board.cells[i] < 0).length;
    const view = {
      kinds: { guessed: "guessed", "guessed doubted": "doubted", withdrawn: "withdrawn" },
      cells: cellsIn,
      status: ({ x, count }) => `Guesses: ${standing(x)} standing, ${count} withdrawn.`,
    };
    const limits = { most: policy.passes * w.loops, stride: w.loops, refresh, signal };
    return solving(board, solve(w, policy, board.cells, board.box), limits, view);
  }
  const options = Object.entries(model.get("examples")).map(([name, value]) => make("option", { value }, name));
  const inputs = [field(model, "puzzle", "Pick", make("select", {}, ...options)), pasteBox(model, "or paste")];
  return solverStepper({ model, el }, { inputs, traits: ["puzzle"], timeline });
}

export default { render };

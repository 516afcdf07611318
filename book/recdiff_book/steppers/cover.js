// One set of weights at work on several kinds of puzzle.

// The search's frames, of which a final one gets the board that the network believes in.
function* withAnswer(frames, { cells }, { places }) {
  for (const frame of frames) {
    const answer = frame.isFinal ? [...cells] : undefined;
    places.forEach(([cell, digit], p) => answer && frame.odds[p] > 0 && (answer[cell] = digit));
    yield { ...frame, answer };
  }
}

function cellsIn({ marks, odds }, { n, places }) {
  const probs = Array.from({ length: n * n }, () => Array(n).fill(0));
  const [guessed, hasBan] = [[], []];
  places.forEach(([cell, digit], p) => {
    probs[cell][digit] = 1 / (1 + Math.exp(-odds[p]));
    if (marks[p] === GUESSED) guessed[cell] = digit + 1;
    if (marks[p] === BANNED) hasBan[cell] = true;
  });
  return (i) => {
    const [kind, ...inside] = guessed[i] ? ["guessed", guessed[i]] : believed(probs[i]);
    return [hasBan[i] ? `${kind} withdrawn` : kind, ...inside];
  };
}

function statusOf({ marks, retreats, givesUp }) {
  if (givesUp) return "It doubts its guesses, and goes back.";
  return `Guesses standing: ${marks.filter((mark) => mark === GUESSED).length}. Times gone back: ${retreats}.`;
}

function render({ model, el }) {
  function timeline(refresh, signal) {
    const text = model.get("puzzle");
    const board = text.trim() ? parse(text) : model.get("examples")[model.get("example")];
    const [w, problem] = [unpacked(model.get("network")), asCover(board)];
    const coming = withAnswer(guessing(w, model.get("guessing"), problem), board, problem);
    const kinds = { guessed: "guessed", withdrawn: "withdrawn" };
    const view = { kinds, cells: (frame) => cellsIn(frame, problem), status: statusOf };
    return solving(board, coming, { most: model.get("most"), stride: w.loops, refresh, signal }, view);
  }
  const menu = make("select", {}, ...Object.keys(model.get("examples")).map((name) => make("option", {}, name)));
  const inputs = [field(model, "example", "Pick", menu), pasteBox(model, "or paste a Sudoku")];
  menu.addEventListener("input", () => change(model, { example: menu.value, puzzle: "" }));
  return solverStepper({ model, el }, { inputs, traits: ["example", "puzzle", "most"], timeline });
}

export default { render };

// What both solvers' views share. The rules are here, and no network sees them: the page uses
// them to turn away a hopeless puzzle, and to check an answer.

// The items that a digit in a cell covers, as cover/rules.py numbers them. A Latin square has no regions.
function itemsOf({ cells, regions }, cell, digit) {
  const n = Math.sqrt(cells.length);
  const units = [Math.floor(cell / n), cell % n, ...(regions ? [regions[cell]] : [])];
  return [cell, ...units.map((unit, kind) => ((kind + 1) * n + unit) * n + digit)];
}

// The cells that share a digit with another in their row, column or box, and the first such in words.
function clashesIn(board) {
  const n = Math.sqrt(board.cells.length);
  const [holder, clashing] = [new Map(), new Set()];
  let words;
  board.cells.forEach((digit, cell) => {
    for (const item of digit < 0 ? [] : itemsOf(board, cell, digit)) {
      if (holder.has(item)) {
        clashing.add(cell).add(holder.get(item));
        const unit = ["row", "column", "box"][Math.floor(item / n / n) - 1];
        words ??= `${unit} ${(Math.floor(item / n) % n) + 1} has two ${digit + 1}s`;
      }
      holder.set(item, cell);
    }
  });
  return { clashing, words };
}

// The exact-cover problem, less the options that clash with a clue.
function asCover(board) {
  const n = Math.sqrt(board.cells.length);
  const taken = new Set(board.cells.flatMap((digit, cell) => (digit < 0 ? [] : itemsOf(board, cell, digit))));
  const everyPlace = Array.from({ length: n ** 3 }, (_, p) => [Math.floor(p / n), p % n]);
  const places = everyPlace.filter((place) => itemsOf(board, ...place).every((item) => !taken.has(item)));
  const items = (board.regions ? 4 : 3) * n * n;
  return { n, places, options: places.map((place) => itemsOf(board, ...place)), items, open: items - taken.size };
}

// 0, 1, or 2 for several, by Algorithm X. NaN if that takes too long to tell.
function countSolutions({ options, items, open }) {
  let patience = 2e7; // options looked at: about a second
  function count(left, uncovered) {
    if (!uncovered) return 1;
    if ((patience -= left.length) < 0) return NaN;
    const ways = new Uint8Array(items);
    for (const own of left) for (const item of own) ways[item]++;
    let [tightest, reachable] = [-1, 0];
    ways.forEach((number, item) => {
      if (number && (!reachable++ || number < ways[tightest])) tightest = item;
    });
    if (reachable < uncovered) return 0;
    let found = 0;
    for (const own of left.filter((each) => each.includes(tightest))) {
      const beside = left.filter((other) => other.every((item, i) => item !== own[i]));
      found += count(beside, uncovered - own.length);
      if (found >= 2 || Number.isNaN(found)) break;
    }
    return Math.min(found, 2);
  }
  return count(options, open);
}

// `open(i)` gives the classes of a cell that is no clue, and then what it holds.
function drawnBoard({ cells, regions }, open = () => ["masked"], clashing = new Set()) {
  const n = Math.sqrt(cells.length);
  const drawn = cells.map((clue, i) => {
    const parted = (other) => regions && regions[other] !== regions[i];
    const [kind, ...inside] = clue >= 0 ? ["given", clue + 1] : open(i);
    const more = { left: i % n === 0 || parted(i - 1), top: i < n || parted(i - n), wrong: clashing.has(i) };
    return make("div", { class: [kind, ...Object.keys(more).filter((name) => more[name])].join(" ") }, ...inside);
  });
  return make("div", { class: "cells board large", style: `--side: ${n}` }, ...drawn);
}

// A cell as a network sees it: its digit if that is sure, and otherwise each as dark as it is likely.
function believed(probs) {
  const faded = (p, digit) => make("span", { style: `opacity: ${Math.min(1, 1.5 * p ** 0.6).toFixed(2)}` }, digit + 1);
  const [top, likeliest] = [Math.max(...probs), argmax(probs)];
  if (top > 0.9) return ["sure", likeliest + 1];
  return probs.length > 9 ? ["leaning", faded(top ** 2 / 2, likeliest)] : ["open", ...[...probs].map(faded)];
}

// Refuses a puzzle that cannot be solved. Otherwise, what the reader should know of its solutions.
function remarkOn(board) {
  const { clashing, words } = clashesIn(board);
  if (words) throw new Refusal(`Two clues clash: ${words}.`, [drawnBoard(board, undefined, clashing)]);
  const solutions = countSolutions(asCover(board));
  if (solutions === 0) throw new Refusal("These clues have no solution.", [drawnBoard(board)]);
  if (Number.isNaN(solutions)) return "The page could not tell quickly whether this puzzle has a solution.";
  return solutions > 1 ? "This puzzle has several solutions. Any of them counts." : "";
}

// The timeline of a solver on a board. Its frames come one a loop, between the page's other tasks,
// until one has an `answer` or there are `most`. `view` says how to draw a frame and what to say of it.
function solving(board, coming, { most, stride, refresh, signal }, view) {
  const [remark, frames] = [remarkOn(board), [{}]];
  const isGrowing = () => !frames.at(-1).answer && frames.length <= most;
  function work() {
    if (signal.aborted) return;
    frames.push(coming.next().value);
    if (isGrowing()) setTimeout(work);
    refresh();
  }
  setTimeout(work);

  function ending(answer, clash, k) {
    if (!answer) return k === most ? "That is the limit, and the board is unsolved." : undefined;
    if (!clash && !answer.includes(-1)) return "It halted, and the board is solved.";
    return `It stopped, unsolved${clash ? `: ${clash}` : ""}.`;
  }
  function show(k) {
    const { answer } = frames[k];
    const { clashing, words } = clashesIn({ ...board, cells: answer ?? [] });
    const answered = (i) => (answer[i] < 0 ? ["masked"] : ["committed", answer[i] + 1]);
    const status = k ? (ending(answer, words, k) ?? view.status(frames[k])) : "Press Play to watch, or Finish for full speed.";
    const panel = make(
      "div",
      { class: "panel" },
      make("p", { class: "result" }, make("b", {}, `Loop ${k.toLocaleString("en")}`), ` of at most ${most.toLocaleString("en")}. ${status}`),
      make("p", { class: "remark" }, remark),
      keyTo({ given: "clue", faded: "candidates", sure: "sure", ...view.kinds, wrong: "clash" }),
    );
    const drawn = drawnBoard(board, answer ? answered : k ? view.cells(frames[k]) : undefined, clashing);
    return [make("div", { class: "solver" }, panel, drawn)];
  }
  return {
    show,
    stride,
    get still() { return Math.min(2 * stride + 2, frames.length >> 1); },
    get length() { return frames.length; },
    get growing() { return isGrowing(); },
  };
}

// A stepper whose `timeline(refresh, signal)` computes in the background, until the signal aborts it.
function solverStepper(context, { inputs, traits, timeline }) {
  let running;
  function restart(refresh) {
    running?.abort();
    running = new AbortController();
    return timeline(refresh, running.signal);
  }
  const stop = stepper(context, { inputs, traits, timeline: restart, milliseconds: 200 });
  return () => {
    running.abort();
    stop();
  };
}

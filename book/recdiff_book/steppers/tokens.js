// Recorded decodes, side by side. A frame has each position's best token and its probability.

function panel({ title, frames }, k, { symbols, given, truth, box, breaks = [] }) {
  const { label, best, sure, committed } = frames[Math.min(k, frames.length - 1)];
  const side = box[0] * box[1];
  const cells = best.flatMap((token, i) => {
    const kind = given[i] ? "given" : committed[i] ? "committed" : "masked";
    const wrong = committed[i] && truth.length && token !== truth[i] ? "wrong" : "";
    const left = side && (i % side) % box[1] === 0 ? "left" : "";
    const top = side && Math.floor(i / side) % box[0] === 0 ? "top" : "";
    const style = `opacity: ${committed[i] ? 1 : Math.max(sure[i], 15) / 100}`;
    const attributes = { class: `${kind} ${wrong} ${left} ${top}`, title: `${sure[i]}%` };
    const cell = make("div", attributes, make("span", { style }, symbols[token]));
    return breaks.includes(i) ? [make("span", { class: "break" }), cell] : [cell];
  });
  const layout = side ? { class: "cells board", style: `--side: ${side}` } : { class: "cells" };
  const right = best.filter((token, i) => !given[i] && token === truth[i]).length;
  const score = truth.length ? `; ${right} of ${given.filter((g) => !g).length} right, guesses included` : "";
  const caption = make("p", { class: "result" }, make("b", {}, title), ` ${label}${score}`);
  return make("div", {}, make("div", layout, ...cells), caption);
}

function render({ model, el }) {
  function timeline() {
    const { error, arms, ...layout } = model.get("recording");
    if (error) throw new RangeError(error);
    const kinds = {
      ...(layout.given.some(Boolean) && { given: "given" }),
      faded: "masked: the best guess, paler if less sure",
      committed: "committed",
      ...(layout.truth.length && { wrong: "committed, and wrong" }),
    };
    const show = (k) => [make("div", { class: "side" }, ...arms.map((a) => panel(a, k, layout))), keyTo(kinds)];
    const length = Math.max(...arms.map((arm) => arm.frames.length));
    return { length, show };
  }
  const editable = model.get("puzzle") !== undefined && !model.frozen; // decoding needs a kernel
  const inputs = editable ? [field(model, "puzzle", "Puzzle", make("input", { size: 60 }))] : [];
  return stepper({ model, el }, { inputs, traits: ["recording"], timeline, milliseconds: 350 });
}

export default { render };

// The controls that every stepper shares. A view's file is appended to this one.

function make(tag, attributes = {}, ...children) {
  const drawn = ["svg", "path", "circle", "line", "text"].includes(tag);
  const node = drawn
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children); // strings stay text
  return node;
}

function change(model, values) {
  for (const [name, value] of Object.entries(values)) model.set(name, value);
  model.save_changes();
}

// A labelled input or select that mirrors a trait.
function field(model, trait, label, input, read = (text) => text) {
  const show = () => (input.value = model.get(trait));
  input.name = trait;
  input.onchange = () => {
    const value = read(input.value);
    if (value !== model.get(trait)) change(model, { [trait]: value, step: 0 }); // or leaving the box would restart
  };
  // JupyterLab takes the key's press for itself, so that no change would follow.
  input.onkeyup = (event) => event.key === "Enter" && !event.shiftKey && input.onchange();
  model.on(`change:${trait}`, show);
  show();
  return make("label", {}, label, input);
}

// What the colours mean: a sample in each of these classes, with its words.
function keyTo(kinds) {
  const samples = Object.entries(kinds).map(([kind, words]) => make("span", { class: `key ${kind}` }, words));
  return make("p", { class: "legend" }, ...samples);
}

// On a narrow screen, scroll a table to its present position, and say if some of it is hidden.
function keepInSight(wide) {
  const now = wide.querySelector(".now");
  if (now) wide.scrollLeft = now.offsetLeft - 0.6 * wide.clientWidth;
  wide.nextSibling.hidden = wide.scrollWidth <= wide.clientWidth + 1;
}

const scrolling = (table) => [
  make("div", { class: "wide" }, table),
  make("p", { class: "hint" }, "Not every bit fits. Scroll the table sideways for the rest."),
];

// A mistake in the inputs. `view` shows where it is.
class Refusal extends RangeError {
  constructor(message, view) {
    super(message);
    this.view = view;
  }
}

// `timeline(refresh)` gives {length, show(k), stride, still, growing}, or throws a RangeError that
// says what is wrong with the inputs. It is called again when one of the `traits` changes. One that
// is still growing calls `refresh` as it does. `still` is the frame to print. Returns the clean-up.
function stepper({ model, el }, { inputs = [], traits, timeline, milliseconds = 600 }) {
  const view = make("div", { class: "view" });
  const message = make("p", { class: "message", role: "alert" });
  const scrub = make("input", { type: "range", min: 0, "aria-label": "Scrub" });
  let line, timer, drawn;
  let isHurrying = false; // then each frame is shown as soon as it is computed

  const last = () => Math.max(line.length - 1, 0);
  const clamp = (k) => Math.min(Math.max(k, 0), last());
  function go(k) {
    isHurrying = k === Infinity;
    change(model, { step: clamp(k), playing: false });
  }
  const move = (by) => go(clamp(model.get("step")) + by);
  const atEnd = () => model.get("step") >= last();
  function toggle() {
    const startsAgain = atEnd() && !line.growing && !model.get("playing");
    isHurrying = false;
    change(model, { step: startsAgain ? 0 : model.get("step"), playing: !model.get("playing") });
  }
  const tick = () =>
    change(model, atEnd() ? { playing: !!line.growing } : { step: model.get("step") + 1 });

  const actions = {
    Reset: () => go(0),
    Back: () => move(-1),
    Play: toggle,
    Step: () => move(1),
    Finish: () => go(Infinity),
  };
  const buttons = Object.entries(actions).map(([label, action]) =>
    Object.assign(make("button", { type: "button" }, label), { onclick: action }),
  );
  const keys = {
    ArrowLeft: actions.Back,
    ArrowRight: actions.Step,
    PageUp: () => move(-(line.stride ?? 10)),
    PageDown: () => move(line.stride ?? 10),
    Home: actions.Reset,
    End: actions.Finish,
    " ": toggle,
  };

  function draw(k) {
    if (k !== drawn) view.replaceChildren(...(line.length ? line.show(k) : (line.view ?? [])));
    view.querySelectorAll(".wide").forEach(keepInSight);
    drawn = k;
  }
  function show() {
    const k = clamp(model.get("step"));
    Object.assign(scrub, { max: last(), value: k });
    view.setAttribute("aria-busy", !!line.growing);
    draw(k);
  }
  const grown = () => (isHurrying ? go(Infinity) : show());
  const showStill = () => draw(clamp(model.get("step") || (line.still ?? line.length >> 1)));
  function rebuild() {
    [drawn, isHurrying] = [undefined, false];
    try {
      line = timeline(grown);
      message.textContent = "";
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      line = { length: 0, view: error.view };
      message.textContent = error.message;
    }
    show();
  }
  function play() {
    clearInterval(timer);
    if (model.get("playing")) timer = setInterval(tick, milliseconds);
    buttons[2].textContent = model.get("playing") ? "Pause" : "Play";
  }

  const hint = "Keys: ← → step, Page Up and Page Down jump, End finishes, space plays.";
  const root = make(
    "div",
    { class: "stepper", tabindex: 0, role: "group", "data-lm-suppress-shortcuts": "true" },
    make("div", { class: "inputs" }, ...inputs),
    make("div", { class: "controls" }, ...buttons, scrub),
    message,
    view,
    make("p", { class: "hint keyboard" }, hint),
  );
  root.onkeydown = (event) => {
    const own = event.target.matches(event.key === " " ? "label *, button" : "label *");
    if (own || !keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation(); // or the book's theme turns the page
    keys[event.key]();
  };
  scrub.oninput = () => go(Number(scrub.value));
  model.on("change:step", show);
  model.on("change:playing", play);
  for (const trait of traits) model.on(`change:${trait}`, rebuild);
  const listening = new AbortController();
  for (const [event, action] of Object.entries({ beforeprint: showStill, afterprint: show, resize: show })) {
    addEventListener(event, action, { signal: listening.signal });
  }
  el.append(root);
  rebuild();
  play();
  return () => {
    clearInterval(timer);
    listening.abort();
  };
}

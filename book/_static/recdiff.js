// What the pages do besides their steppers.
{
  const root = document.documentElement;

  // A button that underlines each number by where it comes from. The choice is remembered.
  function offerSources(article) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    const key = document.createElement("span");
    key.innerHTML = ["computed", "recorded", "timing", "quoted"]
      .map((kind) => `<span class="number ${kind}">${kind}</span>`)
      .join(" ");
    function show(isOn) {
      root.classList.toggle("with-sources", isOn);
      button.textContent = isOn ? "Hide where the numbers come from" : "Show where the numbers come from";
      key.hidden = !isOn;
      localStorage.setItem("sources", isOn);
    }
    button.onclick = () => show(key.hidden);
    show(localStorage.getItem("sources") === "true");
    const line = Object.assign(document.createElement("div"), { className: "sources" });
    line.append(button, key);
    article.querySelector("h1").after(line);
  }

  function offerFilters(ledger) {
    const form = ledger.querySelector("form");
    form.onchange = () => {
      const passes = (name, element) => ["", element.dataset[name]].includes(form.elements[name].value);
      let count = 0;
      for (const group of ledger.querySelectorAll("tbody")) {
        const rows = [...group.querySelectorAll("[data-verdict]")];
        for (const row of rows) row.hidden = !passes("chapter", group) || !passes("verdict", row);
        group.hidden = rows.every((row) => row.hidden);
        count += rows.filter((row) => !row.hidden).length;
      }
      form.querySelector("output").value = `${count} shown`;
    };
    addEventListener("pageshow", form.onchange); // the browser restores the menus on going back
  }

  // A number that is cut off at the edge would read as another number.
  const tooWide = new ResizeObserver((entries) => {
    for (const { target } of entries) target.classList.toggle("too-wide", target.scrollWidth > target.clientWidth + 1);
  });

  addEventListener("DOMContentLoaded", () => {
    const article = document.querySelector("main article");
    if (article?.querySelector(".number") && article.querySelector("h1")) offerSources(article);
    document.querySelectorAll(".claims").forEach(offerFilters);
    for (const table of document.querySelectorAll("article table")) tooWide.observe(table.parentElement);
    for (const frame of document.querySelectorAll("figure.plot > div")) {
      frame.onclick = () => frame.classList.toggle("enlarged"); // which only a phone's style heeds
    }
  });

  // Paper is white, whatever the screen's theme.
  let onScreen;
  addEventListener("beforeprint", () => ([onScreen, root.dataset.theme] = [root.dataset.theme, "light"]));
  addEventListener("afterprint", () => (root.dataset.theme = onScreen));
}

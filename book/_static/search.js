// The search page. It shows the sentences of each passage that holds every word of the query.
// PAGES comes from _ext/passages.py.
{
  const MATHS = /(\\\(.*?\\\))/; // which is neither searched nor marked, and is typeset afterwards
  const query = new URLSearchParams(location.search).get("q") ?? "";

  // A number is found with or without the commas between its thousands, and with either minus.
  function pattern(word) {
    const literal = word.replace(/(?<=\d),(?=\d)/g, "").replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return literal.replace(/(?<=\d)(?=\d)/g, ",?").replace(/[-−]/g, "[-−]").replace(/['’]/g, "['’]");
  }
  const patterns = query.split(/\s+/).filter(Boolean).map(pattern);
  const anyWord = new RegExp(`(${patterns.join("|")})`, "i");
  const words = (text) => text.split(MATHS).filter((_, i) => i % 2 === 0).join(" ");
  const hasAll = (text) => patterns.every((each) => new RegExp(each, "i").test(words(text)));

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children); // strings stay text
    return node;
  }

  function excerpt(text) {
    const sentences = text.split(/(?<=[.?!])\s+(?=[A-Z])/).filter((s) => anyWord.test(words(s)));
    const marked = (prose) => prose.split(anyWord).map((s, i) => (i % 2 ? element("mark", {}, s) : s));
    return sentences.join(" ").split(MATHS).flatMap((piece, i) => (i % 2 ? piece : marked(piece)));
  }

  const results = Object.entries(PAGES).flatMap(([page, [title, passages]]) => {
    const found = patterns.length ? passages.filter(([, text]) => hasAll(text)) : [];
    const items = found.map(([anchor, text]) =>
      element("li", {}, element("a", { href: `${page}.html#${anchor}` }, ...excerpt(text))),
    );
    return items.length ? [element("h2", {}, title), element("ul", {}, ...items)] : [];
  });
  const nothing = patterns.length ? [element("p", {}, `No passage has “${query}”.`)] : [];
  document.getElementById("passages").append(...(results.length ? results : nothing));
  document.querySelector(".bd-search-container input").value = query;
}

// For each piece of text in the article: its contrast with what lies behind it, by WCAG's formula.
() => {
  const channels = (colour) => {
    const [r, g, b, alpha = 1] = colour.match(/[\d.]+/g).map(Number);
    return [r, g, b, alpha];
  };
  const over = ([r, g, b, alpha], below) =>
    [r, g, b].map((value, i) => alpha * value + (1 - alpha) * below[i]);
  const behind = (element) =>
    element
      ? over(channels(getComputedStyle(element).backgroundColor), behind(element.parentElement))
      : [255, 255, 255];
  const luminance = (colour) => {
    const [r, g, b] = colour
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };

  const found = [];
  const walker = document.createTreeWalker(document.querySelector("article, .stepper"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    const text = walker.currentNode.textContent.trim();
    // A stepper's guesses are as pale as the model is unsure, and a heading's # shows on hover.
    if (!text || !element.checkVisibility() || element.closest(".cells, svg, .headerlink")) continue;
    const ground = behind(element);
    const ink = over(channels(getComputedStyle(element).color), ground);
    const [low, high] = [luminance(ink), luminance(ground)].sort((a, b) => a - b);
    const kind = element.closest(".results, .verdict, figcaption, .stream, .stepper, .admonition, pre");
    found.push([kind ? kind.className || kind.tagName : "prose", text, (high + 0.05) / (low + 0.05)]);
  }
  return found;
}

// Opens everything on the page, and returns what overlaps or is cut off without a cue.
view => {
  const {document, innerWidth} = view;
  for (const details of document.querySelectorAll("details")) details.open = true;
  const faults = [], all = (within, selector) => [...within.querySelectorAll(selector)];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");

  for (const svg of all(document, "svg")) {
    const card = svg.closest(".card").getBoundingClientRect();
    const labels = all(svg, "text").map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([name, a], place) => {
      if (a.left < card.left || a.right > card.right) faults.push(`${name} leaves its card`);
      for (const [other, b] of labels.slice(0, place)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        // A line's box has room above and below its letters.
        if (across > 1 && down > 0.3 * Math.min(a.height, b.height)) {
          faults.push(`${name} overlaps ${other}`);
        }
      }
    });
  }

  for (const box of all(document, ".card, .card div, td, th, summary")) {
    const style = view.getComputedStyle(box), name = box.textContent.trim().slice(0, 40);
    const hasShadow = style.overflowX == "auto" && style.backgroundImage.includes("gradient");
    if (box.scrollWidth > box.clientWidth + 1 && !hasShadow && !box.querySelector("svg")) {
      faults.push(`${name} spills over`);
    }
    if (style.overflowY != "visible" && box.scrollHeight > box.clientHeight + 1) {
      faults.push(`${name} is cut off below`);
    }
  }

  for (const cell of all(document, "td.name")) {
    if (cell.clientWidth < 70 && cell.textContent.trim().length > 8) {
      faults.push(`${cell.textContent} is squeezed`);
    }
  }
  return faults;
}

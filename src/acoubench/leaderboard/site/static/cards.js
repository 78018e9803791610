// The card around each figure: its controls, its legend and its export.

const LEGEND_CHARACTERS = 120;
const PAPER_WIDTH = { wide: 900, narrow: 480 };

// Adds the figures to a page, and returns a function that draws them at the page's width.
function addFigures(page, data) {
  const figures = data.entries.length ? FIGURES.map((make) => make(data)).filter(Boolean) : [];
  const redraw = () => drawFunctions.forEach((draw) => draw());
  const drawFunctions = figures.map((figure) => addFigure(page, figure, data.entries.length > 1, redraw));
  return redraw;
}

function addFigure(page, { title, wide, entries = [], controls = [], draw }, hasLegend, redrawAll) {
  const selected = controls.map((control) => control.selected ?? 0);
  const inputs = controls.map(({ label, options, make = makeMenu }, index) => options.length > 1 &&
    make(label, options, selected[index], (option) => { selected[index] = option; redraw(); }));
  const [body, legend] = [html("div"), html("div", { class: "legend" })];
  const drawAtWidth = (width) => draw(width, selected, entries.filter((entry) => entry.shown));

  function redraw() {
    body.replaceChildren(html("div", {}, drawAtWidth(Math.max(body.clientWidth, 240))));
    controls.forEach(({ isEnabled }, index) => inputs[index] && isEnabled && (inputs[index].disabled = !isEnabled(selected)));
    if (!entries.length) body.append(makeStaticLegend(body));
    else if (hasLegend) drawLegend(legend, entries, redrawAll);
  }

  function save() {
    const width = PAPER_WIDTH[wide ? "wide" : "narrow"];
    const paper = html("div", { class: "paper", style: `width: ${width}px` }, drawAtWidth(width));
    document.body.append(paper);
    paper.append(makeStaticLegend(paper));
    const name = `${page.id}-${title.toLowerCase().replaceAll(" ", "-")}.pdf`;
    download(name, renderPdf(paper, `${page.dataset.title}: ${title}`));
    paper.remove();
  }

  page.querySelector(".figures").append(html("figure", { class: wide ? "card wide" : "card" },
    html("figcaption", { class: "controls" }, html("h2", {}, title), inputs, html("button", { onclick: save }, "PDF")),
    body, legend));
  return redraw;
}

// A switch for each entry, shared by the figures. Entries past the first few are listed in a menu.
function drawLegend(legend, entries, redraw) {
  const toggle = (entry) => { entry.shown = !entry.shown; redraw(); };
  let remainingCharacters = LEGEND_CHARACTERS;
  const listed = entries.filter((entry) => (remainingCharacters -= entry.model.length) > 0 || entry.shown);
  const others = entries.filter((entry) => !listed.includes(entry));
  const focused = [...legend.children].indexOf(document.activeElement);
  legend.replaceChildren(...listed.map((entry) => html("button",
    { "aria-pressed": entry.shown, style: `--own: ${entry.colour}`, onclick: () => toggle(entry) },
    entry.model)));
  if (others.length) {
    const names = ["More…", ...others.map((entry) => entry.model)];
    legend.append(makeMenu("Add an entry", names, 0, (index) => toggle(others[index - 1])));
  }
  legend.children[focused]?.focus({ preventScroll: true });
}

// The series that no label in the figure names.
function makeStaticLegend(paper) {
  const colours = new Map([...paper.querySelectorAll(".series:not(.unnamed)")].map((series) => [series.dataset.name, series.style.color]));
  for (const label of paper.querySelectorAll(".name")) colours.delete(label.dataset.name);
  return html("div", { class: "legend" }, [...colours].map(([name, colour]) =>
    makeImage(30 + 6 * name.length, 18, name,
      svg("g", { class: "series", style: `color: ${colour}` }, svg("circle", { cx: 8, cy: 9, r: 4 })),
      svg("text", { class: "label", x: 17, y: 13 }, name))));
}

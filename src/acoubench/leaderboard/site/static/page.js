// Shows the page that the address names, and draws its figures when it is first seen.

const COLOUR_COUNT = 10;
const INITIALLY_SHOWN_COUNT = 4;

const overview = document.getElementById("overview");
const menuToggle = document.querySelector(".menu-toggle");
const redrawers = new Map();
const rankingRows = [...document.querySelectorAll(".ranking tbody tr")];
const models = new Map([...new Set(rankingRows.map((row) => row.dataset.model))].map((model, index) => [model, index]));

function readTableData(board) {
  const data = JSON.parse(board.querySelector("script").textContent);
  const localEntries = data.entries.filter((entry) => entry.isLocal).slice(0, INITIALLY_SHOWN_COUNT);
  data.entries.forEach((entry, index) => {
    entry.shown = index < INITIALLY_SHOWN_COUNT || entry.model === data.baseline || localEntries.includes(entry);
  });
  // A model keeps its colour from table to table, unless one that is shown or better uses it.
  const usedColours = new Set();
  for (const entry of [...data.entries].sort((a, b) => b.shown - a.shown)) {
    if (usedColours.size === COLOUR_COUNT) usedColours.clear();
    let colour = models.get(entry.model) % COLOUR_COUNT;
    while (usedColours.has(colour)) colour = (colour + 1) % COLOUR_COUNT;
    usedColours.add(colour);
    entry.colour = `var(--colour-${colour})`;
  }
  return data;
}

// Attaches the handlers of a page, and returns a function that draws it at its present width.
function initializePage(page) {
  if (page.matches(".board")) {
    const data = readTableData(page);
    initializeTable(page, data);
    return addFigures(page, data);
  }
  if (page.matches(".entry")) {
    const data = readTableData(document.getElementById(page.dataset.board));
    const entries = data.entries.filter((entry) => entry.model === page.dataset.title);
    addOtherTables(page);
    return addFigures(page, { ...data, entries: entries.map((entry) => ({ ...entry, shown: true })) });
  }
  return () => page.querySelectorAll(".thumbnail").forEach((thumbnail) =>
    thumbnail.replaceChildren(makeDrawing(thumbnail.dataset.drawing, Math.max(thumbnail.clientWidth, 100), 170)));
}

function addOtherTables(page) {
  const lines = rankingRows
    .filter((row) => row.dataset.model === page.dataset.title && row.closest(".board").id !== page.dataset.board)
    .map((row) => html("tr", {},
      html("td", {}, html("a", { href: row.querySelector("a").hash }, row.closest(".board").dataset.title)),
      html("td", {}, `${row.cells[0].textContent} of ${row.parentNode.querySelectorAll(".interval").length}`),
      html("td", {}, row.cells[2].matches(".cause") ? "–"
        : `${row.cells[2].textContent} ${row.closest("table").dataset.primary}`)));
  const header = html("thead", {}, html("tr", {}, ["Table", "rank", "score"].map((text) => html("th", {}, text))));
  populate(page, {}, [lines.length > 0 && html("div", { class: "card" },
    html("h2", {}, "In other tables"), html("div", { class: "scroll" }, html("table", { class: "small" }, header, lines)))]);
}

function route() {
  const current = document.getElementById(location.hash.slice(1))?.closest(".page") ?? overview;
  document.querySelector(".current")?.classList.remove("current");
  current.classList.add("current");
  document.title = `${current.dataset.title} · acoubench`;
  menuToggle.ariaExpanded = false;
  for (const link of document.querySelectorAll(".contents > a")) {
    link.ariaCurrent = link.hash === `#${current.dataset.under ?? current.id}` ? "page" : null;
  }
  if (!redrawers.has(current)) redrawers.set(current, initializePage(current));
  redrawers.get(current)();
  scrollTo(0, 0);
}

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) redrawers.get(document.querySelector(".current"))();
  drawnWidth = innerWidth;
});
menuToggle.onclick = () => (menuToggle.ariaExpanded = menuToggle.ariaExpanded !== "true");
addEventListener("hashchange", route);
route();

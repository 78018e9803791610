// Sorting and filtering the ranking, and the marks in its rows.

function initializeTable(board, data) {
  const table = board.querySelector(".ranking");
  const rows = [...table.tBodies[0].rows];
  const getModelName = (row) => row.dataset.model;

  const headers = [...table.tHead.querySelectorAll("th:has(button)")];
  headers.forEach((header, column) => {
    const getSortValue = (row) => parseFloat(row.querySelectorAll("[data-value], th")[column]?.dataset.value);
    header.onclick = () => {
      const bestFirst = header.textContent.includes("↑") ? "descending" : "ascending";
      const order = { ascending: "descending", descending: "ascending" }[header.ariaSort] ?? bestFirst;
      const sign = order === "ascending" ? 1 : -1;
      const byName = (a, b) => sign * getModelName(a).localeCompare(getModelName(b), "en", { numeric: true });
      // Rows without the score come last either way.
      const byValue = (a, b) => isNaN(getSortValue(a)) - isNaN(getSortValue(b)) || sign * (getSortValue(a) - getSortValue(b));
      headers.forEach((other) => (other.ariaSort = other === header ? order : null));
      table.tBodies[0].append(...[...rows].sort(column === 1 ? byName : byValue));
    };
  });

  board.querySelector("[type=search]").oninput = ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => getModelName(row).toLowerCase().includes(word));
  };

  const getBounds = (entry) => entry.interval ?? [entry.score, entry.score];
  const x = data.entries.length && makeScale(data.entries.flatMap(getBounds), 4, 96, { log: data.isLogarithmic, pad: 0 });
  data.entries.forEach((entry, index) => {
    const [low, high] = getBounds(entry).map(x);
    rows[index].querySelector(".range")?.append(
      svg("svg", { width: 100, height: 12, "aria-hidden": true },
        svg("path", { class: "rule", d: "M0 6H100" }),
        svg("g", { class: "series", style: `color: ${entry.colour}` },
          svg("path", { d: `M${low} 6H${high}M${low} 2v8M${high} 2v8` }),
          svg("circle", { cx: x(entry.score), cy: 6, r: 2.5 }))));
  });
}

// The spectrum explorer: the entries over the truth and their residuals, next to the design.

const PER_ENTRY_KINDS = ["best", "median", "worst"];
const MIN_SIDE_BY_SIDE_WIDTH = 720;
const GAP = 16;

const getViewName = ({ kind, row, goal }) => (kind === "case" ? `${row + 1}. ${goal.name}` : kind);

function makeSpectraFigure(data) {
  const available = data.entries.filter((entry) => entry.examples.length);
  const viewNames = new Set(available.flatMap((entry) => entry.examples.map(getViewName)));
  viewNames.delete("overlay"); // a curve for one of the leader's designs
  const views = [...viewNames].sort((a, b) => PER_ENTRY_KINDS.indexOf(a) - PER_ENTRY_KINDS.indexOf(b));
  const isInverse = available.some((entry) => entry.examples[0].proposed);
  const isPerEntry = (view) => isInverse || PER_ENTRY_KINDS.includes(view);

  function draw(width, [viewIndex, entryIndex], entries) {
    const [view, focus] = [views[viewIndex], available[entryIndex]];
    const isPerEntryKind = PER_ENTRY_KINDS.includes(view);
    const example = (isPerEntryKind ? [focus] : available).flatMap((entry) => entry.examples)
      .find((item) => getViewName(item) === view);
    if (!example) return html("p", { class: "empty" }, "This entry has no such design.");
    const findExample = (entry) => entry.examples.find(({ row }) => row === example.row);
    const shown = available.filter((entry) => entries.includes(entry) || (entry === focus && isPerEntry(view)));

    const name = isInverse ? "target" : "truth";
    const truth = decodeCurve(data.curves[example.truth]);
    const makeEntrySeries = (subtrahend) => makeSeries(shown, (entry) => findExample(entry) && zip(data.frequencies,
      decodeCurve(data.curves[findExample(entry).predicted]).map((value, index) => value - (subtrahend?.[index] ?? 0)))).reverse();
    const residuals = makeEntrySeries(truth);
    const { goal } = example;
    const bands = (goal?.bands ?? []).map((ends) =>
      ({ name: "band", colour: "var(--ink)", kind: "band", points: ends.map((end) => [end, goal.threshold]) }));

    const isSideBySide = width >= MIN_SIDE_BY_SIDE_WIDTH;
    const sideWidth = isSideBySide ? Math.round(Math.min(0.34 * width, 380)) : width;
    const plotWidth = isSideBySide ? width - sideWidth - GAP : width;
    const plots = html("div", {},
      makeLinePlot(plotWidth, PLOT_HEIGHT,
        [{ name, colour: "var(--truth)", kind: "truth", points: zip(data.frequencies, truth) }, ...makeEntrySeries(), ...bands],
        { label: data.axisLabel, stacked: residuals.length }, { label: data.responseLabel }),
      residuals.length > 0 &&
        makeLinePlot(plotWidth, 0.6 * PLOT_HEIGHT, residuals, { label: data.axisLabel },
          { label: withUnit("residual", data), linearThreshold: getLinearThreshold(residuals, truth) }));

    const proposal = findExample(focus)?.proposed && findExample(focus);
    const designs = [
      { title: `Design ${example.row + 1}`, values: example.design, drawingIndex: example.drawings[0] },
      proposal && { title: "Proposal", values: proposal.proposed, drawingIndex: proposal.drawings[1] },
    ].filter((design) => design?.values);
    const caseLabel = goal ? "case" : "test design";
    const description = (goal ? `${goal.name}. ` : "") +
      (isPerEntryKind ? `The ${view} ${caseLabel} of ${focus.model}.` : `A ${caseLabel} that all entries share.`);
    const missing = shown.filter((entry) => !findExample(entry)).map((entry) => entry.model).join(", ");
    return [
      html("div", { class: "explorer", style: `gap: ${GAP}px` }, plots,
        html("div", { class: "designs", style: `width: ${sideWidth}px` },
          designs.map(({ title, drawingIndex }) => drawingIndex != null &&
            makeDrawing(drawingIndex, sideWidth, designs.length > 1 ? 0.72 * PLOT_HEIGHT : 1.25 * PLOT_HEIGHT, title)),
          makeParameterList(data.parameters, designs))),
      makeCaption(`${description} The broad grey line is the ${name}.` +
        (goal ? " The bars mark its bands, at the threshold." : "") +
        (proposal ? ` The proposal is that of ${focus.model}.` : "") +
        (missing && ` No curve of this design is stored for ${missing}.`))];
  }

  return viewNames.size && data.frequencies.length && {
    title: "Spectra",
    wide: true,
    entries: available,
    controls: [
      { label: "Design", options: views, selected: Math.max(0, views.indexOf("typical")), make: makeChips },
      { label: "Entry", options: available.map((entry) => entry.model), isEnabled: ([view]) => isPerEntry(views[view]) }],
    draw,
  };
}

// Near the smallest of the mean residuals, but above the rounding of curves stored to four digits.
function getLinearThreshold(residuals, truth) {
  const means = residuals.map(({ points }) => points.reduce((sum, [, value]) => sum + Math.abs(value), 0) / points.length);
  const aboveRounding = Math.floor(Math.log10(Math.max(...truth.map(Math.abs)) || 1)) - 2;
  return 10 ** Math.max(aboveRounding, Math.round(Math.log10(Math.min(...means))));
}

// A proposal's value follows the target's, after an arrow.
const makeParameterList = (names, designs) => designs.length > 0 && html("dl", { class: "parameters" },
  names.map((name, index) => html("div", {},
    html("dt", {}, name),
    html("dd", {}, designs.map(({ values }) => formatNumber(values[index] ?? NaN)).join(" → ")))));

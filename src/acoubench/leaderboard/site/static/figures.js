// The figures of one table, from the data of `figures.py`.
//
// Each is a function of that data. It returns nothing where there is nothing to show, and otherwise
// a `title`, its `controls`, the `entries` that its legend offers, and
// `draw(width, the option chosen in each control, the entries chosen in the legend)`.

const PLOT_HEIGHT = 300;

const withUnit = (name, data) => (data.unit ? `${name} (${data.unit})` : name);
const makeCaption = (text) => html("p", { class: "caption" }, text);
const zip = (xs, ys) => xs.map((x, index) => [x, ys[index]]);
const getStepPoints = (lows, highs, heights) =>
  heights.flatMap((height, index) => [[lows[index], height], [highs[index], height]]);

const makeSeries = (entries, points, kind, whiskers) => entries
  .map((entry) => ({
    name: entry.model, label: entry.label, colour: entry.colour, kind, points: points(entry), whiskers: whiskers?.(entry),
  }))
  .filter((series) => series.points?.length);

// A scatter plot has every entry. With more of them than colours, a legend chooses which are named.
const hasMoreEntriesThanColours = (data) => data.entries.length > COLOUR_COUNT;

// Each entry's score and its interval, at the x value that `getX` gives.
function makeScoreSeries(data, entries, getX) {
  const point = (entry) => [[getX(entry), entry.score]];
  const named = entries.filter((entry) => entry.shown || !hasMoreEntriesThanColours(data));
  const others = entries.filter((entry) => !named.includes(entry));
  return [
    ...makeSeries(others.map((entry) => ({ ...entry, label: null, colour: "var(--truth)" })), point, "unnamed"),
    ...makeSeries(named, point, "", (entry) => (entry.interval ? [entry.interval.map((end) => [getX(entry), end])] : []))];
}

const formatGreyNote = (data) => (hasMoreEntriesThanColours(data) ? " Grey points are the entries that are switched off." : "");

function decodeCurve(text) {
  const [low, high, encoded] = text.split(" ");
  const levels = new Uint16Array(decodeBase64(encoded).buffer);
  return Array.from(levels, (level) => +low + level / 65535 * (high - low));
}

const makeTimeFigure = (data) => makeCostFigure("time", data.timings, data);
const makeAreaFigure = (data) => makeCostFigure("area", data.areas, data);

function makeCostFigure(name, columns, data) {
  const available = columns.filter((column) => column.panels.length);
  const panel = (width, label, { machine, costs, front }) => {
    const marks = costs.map(([index, cost]) => ({ cost, ...data.entries[index] }));
    const drawFront = (plot) => formatPath([
      ...front.flatMap(([cost, error], index) => [front[Math.max(0, index - 1)][1], error]
        .map((level) => [plot.x(cost), plot.y(level)])),
      [width - MARGIN.right, plot.y(front.at(-1)[1])]]);
    return [
      makeScatterPlot(width, PLOT_HEIGHT, makeScoreSeries(data, marks, (mark) => mark.cost), { label, log: true, pad: 0.08 },
        { label: data.primaryLabel, log: data.isLogarithmic && marks.every((mark) => mark.score > 0), pad: 0.1 }, drawFront),
      makeCaption(`The dashed line is the Pareto front.${machine && ` Timed on ${machine}.`}${formatGreyNote(data)}`)];
  };
  return available.length && data.entries.length > 1 && {
    title: `${data.isLogarithmic ? "Error" : "Score"} against ${name}`,
    entries: hasMoreEntriesThanColours(data) ? data.entries : [],
    controls: [{ label: "Cost", options: available.map((column) => column.label) }],
    draw: (width, [selected]) => available[selected].panels.map((item) => panel(width, available[selected].label, item)),
  };
}

function makeClaimFigure(data) {
  const available = data.entries.filter((entry) => entry.claimed > 0 && entry.score > 0);
  const errors = available.flatMap((entry) => [entry.claimed, entry.score]);
  const diagonal = [Math.min(...errors) / 1.2, Math.max(...errors) * 1.2].map((end) => [end, end]);
  return available.length > 1 && {
    title: "Claimed against solved",
    entries: hasMoreEntriesThanColours(data) ? available : [],
    draw: (width) => [
      makeScatterPlot(width, PLOT_HEIGHT, makeScoreSeries(data, available, (entry) => entry.claimed),
        { label: `claimed ${data.primaryLabel}`, log: true }, { label: `solved ${data.primaryLabel}`, log: true, pad: 0 },
        (plot) => plot.path(diagonal), diagonal),
      makeCaption(`Above the dashed line, an entry's designs are worse than it claimed.${formatGreyNote(data)}`)],
  };
}

function makeHistogramFigure(data) {
  const { edges } = data;
  const outline = (entry) =>
    [[edges[0], 0], ...getStepPoints(edges, edges.slice(1), entry.histogram), [edges.at(-1), 0]];
  return {
    title: data.isLogarithmic ? "Error per design" : "Score per case",
    entries: data.entries,
    draw: (width, _, entries) => makeLinePlot(width, PLOT_HEIGHT, makeSeries(entries, outline, "filled"),
      { label: data.primaryLabel, log: data.isLogarithmic }, { label: "cases (%)" }),
  };
}

function makeBandFigure(data) {
  const available = data.entries.filter((entry) => entry.bands);
  const measures = [["mae", withUnit("mae", data)], ["relative_l2", "relative_l2 (%)"]];
  const outline = (name) => ({ bands }) => bands[name] &&
    getStepPoints(bands.upper.map((upper) => upper - bands.width), bands.upper, bands[name]);
  return available.length && {
    title: "Error per band",
    entries: available,
    controls: [{ label: "Measure", options: measures.map(([, label]) => label) }],
    draw: (width, [selected], entries) => makeLinePlot(width, PLOT_HEIGHT,
      makeSeries(entries, outline(measures[selected][0])), { label: data.axisLabel }, { label: measures[selected][1], log: true }),
  };
}

function makeTrainingFigure(data) {
  const available = data.entries.filter((entry) => entry.history?.length);
  const options = ["steps", "CPU seconds"];
  return available.length && {
    title: "Training",
    entries: available,
    controls: [{ label: "Against", options, selected: 1 }],
    draw: (width, [selected], entries) => makeLinePlot(width, PLOT_HEIGHT,
      makeSeries(entries, (entry) => entry.history.map((row) => [row[selected], row[2]])),
      { label: options[selected], pad: 0.02 }, { label: withUnit("validation error", data), log: true }),
  };
}

function makeEfficiencyFigure(data) {
  const available = data.entries.filter((entry) => entry.efficiency);
  const whiskers = ({ efficiency }) => efficiency
    .map(([designs, , ...ends]) => ends.map((end) => [designs, end])).filter((ends) => ends.length);
  return available.length && {
    title: "Data efficiency",
    entries: available,
    draw: (width, _, entries) => makeLinePlot(width, PLOT_HEIGHT,
      makeSeries(entries, (entry) => entry.efficiency, "dotted", whiskers),
      { label: "training designs", log: true, pad: 0.05 }, { label: data.primaryLabel, log: data.isLogarithmic }),
  };
}

function makeSensitivityFigure(data) {
  const available = data.entries.filter((entry) => entry.sensitivity);
  return available.length && data.parameters.length && {
    title: "Sensitivity",
    wide: true,
    controls: [{ label: "Entry", options: available.map((entry) => entry.model) }],
    draw(width, [selected]) {
      const { model, sensitivity: { frequencies, values, designs } } = available[selected];
      return [
        makeHeatMap(width, data.parameters, frequencies, decodeCurve(data.curves[values]), withUnit(`slope of ${model}`, data), data.axisLabel),
        makeCaption(`The mean absolute slope of ${model}, per whole range of each parameter, over ${designs} ` +
          "test designs. Narrow stripes are the peaks of single designs.")];
    },
  };
}

const FIGURES = [
  makeSpectraFigure, makeAreaFigure, makeTimeFigure, makeClaimFigure, makeHistogramFigure, makeBandFigure,
  makeTrainingFigure, makeEfficiencyFigure, makeSensitivityFigure,
];

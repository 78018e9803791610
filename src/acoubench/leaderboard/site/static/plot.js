// Axes, lines and points in SVG, drawn at the width that they are shown.

const MARGIN = { left: 54, right: 14, top: 12, bottom: 42 };

// A function from values to pixels, with round `ticks`. On a logarithmic one, 0 lies at the end.
// With a `linearThreshold`, it is linear within that distance of 0, and logarithmic beyond on either side.
function makeScale(values, from, to, { log = false, linearThreshold = 0, pad = 0.05 }) {
  const usable = values.filter((value) => Number.isFinite(value) && (!log || value > 0));
  if (log && !usable.length) return makeScale(values, from, to, { pad });
  const transformValue = log ? Math.log10 : linearThreshold ? (value) => Math.asinh(2 * value / linearThreshold) : (value) => value;
  let low = transformValue(usable.reduce((a, b) => Math.min(a, b), linearThreshold ? -linearThreshold : Infinity));
  let high = transformValue(usable.reduce((a, b) => Math.max(a, b), linearThreshold || -Infinity));
  const padding = high > low ? pad * (high - low) : 0.5;
  low = !log && low === 0 ? 0 : low - padding;
  high += padding;
  const toPixel = (value) => from + (Math.max(transformValue(value), low) - low) / (high - low) * (to - from);
  const maxTicks = Math.max(3, Math.abs(to - from) / (from < to ? 64 : 36));
  toPixel.ticks = linearThreshold ? getSignedTicks(linearThreshold).filter((tick) => transformValue(tick) >= low && transformValue(tick) <= high)
    : !log ? getLinearTicks(low, high, maxTicks)
    : high - low < 0.7 ? getLinearTicks(10 ** low, 10 ** high, maxTicks) : getLogTicks(low, high, maxTicks);
  return toPixel;
}

function getLinearTicks(low, high, maxTicks) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / maxTicks));
  const step = [1, 2, 5, 10].map((n) => n * decade).find((size) => (high - low) / size <= maxTicks);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(n * step);
  return ticks;
}

function getLogTicks(low, high, maxTicks) {
  const multiples = [[1, 2, 5], [1, 3]].find((multiples) => multiples.length * (high - low) <= maxTicks) ?? [1];
  const ticks = [];
  for (let n = Math.floor(low); n <= high; n += Math.ceil((high - low) / maxTicks)) {
    ticks.push(...multiples.map((multiple) => multiple * 10 ** n));
  }
  return ticks.filter((tick) => tick >= 10 ** low && tick <= 10 ** high);
}

const getSignedTicks = (linearThreshold) => [0, ...[1, 10, 100, 1000].flatMap((times) => [times * linearThreshold, -times * linearThreshold])];

function formatTick(value) {
  const rounded = Number(value.toPrecision(6));
  return rounded && (Math.abs(rounded) < 1e-3 || rounded >= 1e6)
    ? rounded.toExponential() : String(rounded);
}

const makeVerticalLabel = (x, y, text) =>
  svg("text", { transform: `translate(${x} ${y}) rotate(-90)`, class: "middle label" }, text);

// Empty axes that hold `points`. `xAxis` and `yAxis` are each a `label` and the options of `makeScale`.
// Axes that are `stacked` have no x labels.
function makeAxes(width, height, points, xAxis, yAxis) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - (xAxis.stacked ? 2 : MARGIN.bottom)];
  const x = makeScale(points.map((point) => point[0]), left, right, { pad: 0, ...xAxis });
  const y = makeScale(points.map((point) => point[1]), bottom, top, yAxis);
  const root = makeImage(width, height, `${yAxis.label} against ${xAxis.label}`,
    svg("path", {
      class: "rule",
      d: formatPath(...x.ticks.map((tick) => [[x(tick), top], [x(tick), bottom]]),
        ...y.ticks.map((tick) => [[left, y(tick)], [right, y(tick)]])),
    }),
    svg("path", { class: "axis", d: formatPath([[left, top], [left, bottom], [right, bottom]]) }),
    !xAxis.stacked && makeXAxisLabels(x, left, right, bottom, xAxis.label),
    y.ticks.map((tick) => svg("text", { x: left - 6, y: y(tick) + 4, class: "end" }, formatTick(tick))),
    makeVerticalLabel(11, (top + bottom) / 2, yAxis.label));
  const path = (...lines) => formatPath(...lines.map((line) => line.map(([a, b]) => [x(a), y(b)])));
  return { root, x, y, path };
}

const makeXAxisLabels = (x, left, right, bottom, label) => [
  x.ticks.map((tick) => svg("text", { x: x(tick), y: bottom + 16, class: "middle" }, formatTick(tick))),
  svg("text", { x: (left + right) / 2, y: bottom + 36, class: "middle label" }, label)];

// Each series is `{name, colour, points}`. It may have `whiskers`, and a `kind` of the style sheet.
function addSeries(plot, series) {
  for (const { name, colour, points, whiskers = [], kind = "" } of series) {
    const dots = kind === "dotted" ? 3 : points.length === 1 && 4.5;
    plot.root.append(svg("g", { class: `series ${kind}`, style: `color: ${colour}`, "data-name": name },
      svg("path", { d: plot.path(points, ...whiskers) }),
      dots && points.map(([a, b]) => svg("circle", { cx: plot.x(a), cy: plot.y(b), r: dots }))));
  }
  return addReadout(plot, series);
}

const getExtentPoints = (series) => series.flatMap(({ points, whiskers = [] }) => [...points, ...whiskers.flat()]);

function makeLinePlot(width, height, series, xAxis, yAxis) {
  if (!series.length) return html("p", { class: "empty" }, "Choose an entry below.");
  return addSeries(makeAxes(width, height, getExtentPoints(series), xAxis, yAxis), series);
}

// A point for each series, with its `label` if it has one, over a dashed line, which `guide` makes from the axes.
function makeScatterPlot(width, height, series, xAxis, yAxis, guide, extraPoints = []) {
  const plot = makeAxes(width, height, [...getExtentPoints(series), ...extraPoints], xAxis, yAxis);
  plot.root.append(svg("path", { class: "guide", d: guide(plot) }));
  addSeries(plot, series);
  placeLabels(plot.root, width, height,
    series.filter(({ label }) => label)
      .map(({ name, label, colour, points: [[x, y]] }) => ({ name, text: label, colour, x: plot.x(x), y: plot.y(y) })));
  return plot.root;
}

// Names the point nearest the pointer.
function addReadout({ root, x, y }, series) {
  const ring = svg("circle", { class: "ring", r: 5 });
  const text = svg("text", { class: "readout", x: MARGIN.left + 8, y: MARGIN.top + 12 });
  root.onpointermove = ({ offsetX, offsetY }) => {
    const distance = ({ point }) => Math.hypot(x(point[0]) - offsetX, y(point[1]) - offsetY);
    const { name, point } = series
      .flatMap(({ name, points }) => points.map((point) => ({ name, point })))
      .reduce((a, b) => (distance(a) <= distance(b) ? a : b));
    text.textContent = `${name}: ${formatNumber(point[1])} at ${formatNumber(point[0])}`;
    root.append(populate(ring, { cx: x(point[0]), cy: y(point[1]) }, []), text);
  };
  root.onpointerleave = () => [ring, text].forEach((element) => element.remove());
  return root;
}

// Writes each `{name, text, colour, x, y}` near its point, with a line to it, where it overlaps no other.
function placeLabels(root, width, height, labels) {
  const occupied = labels.map(({ x, y }) => [x - 9, x + 9, y]);
  for (const { name, text, colour, x, y } of labels) {
    // A label whose end lies nearer another point reads as that point's.
    const isAmbiguous = ([left, right, middle]) => {
      const distance = (point) => Math.hypot(point.x - (left < x ? right : left), point.y - middle);
      return labels.some((other) => distance(other) < distance({ x, y }));
    };
    const length = 5.9 * text.length;
    const box = [-13, 13, 0, -26, 26, -39, 39]
      .flatMap((down) => [[x + 14, y + down], [x - 14 - length, y + down]])
      .map(([left, middle]) => [left, left + length, middle])
      .sort((a, b) => isAmbiguous(a) - isAmbiguous(b))
      .find(([left, right, middle]) => left > MARGIN.left && right < width &&
        middle > MARGIN.top && middle < height - MARGIN.bottom - 6 &&
        occupied.every(([a, b, other]) => right < a || left > b || Math.abs(middle - other) >= 12));
    if (!box) continue;
    occupied.push([box[0] - 4, box[1] + 4, box[2]]);
    const before = box[0] < x;
    const [end, middle] = [box[+before], box[2]];
    root.append(
      svg("path", { class: "leader", style: `stroke: ${colour}`, d: formatPath([[x, y], [end + (before ? 2 : -2), middle]]) }),
      svg("text",
        { class: before ? "name end" : "name", style: `fill: ${colour}`, "data-name": name, x: end, y: middle + 4 }, text));
  }
}

const HEAT = [[12, 10, 50], [87, 21, 126], [190, 55, 112], [248, 130, 70], [252, 245, 175]];
const HEAT_LEVELS = 32;

function getHeatColour(level) {
  const position = level / HEAT_LEVELS * (HEAT.length - 1);
  const [from, to] = HEAT.slice(Math.floor(position));
  return `rgb(${from.map((value, channel) => Math.round(value + (to[channel] - value) * (position % 1)))})`;
}

// `values` runs along the frequencies, for one name after another. Colour follows their square root.
function makeHeatMap(width, names, frequencies, values, label, axisLabel) {
  const highest = values.reduce((a, b) => Math.max(a, b)) || 1;
  const left = Math.min(width / 3, 12 + 7 * Math.max(...names.map((name) => name.length)));
  const step = Math.max(14, 180 / names.length);
  const [top, right, bottom] = [MARGIN.top, width - 70, MARGIN.top + step * names.length];
  const x = makeScale(frequencies, left, right, { pad: 0 });
  const edges = [left, ...frequencies.slice(1).map((next, index) => x((frequencies[index] + next) / 2)), right];
  const getColourBarY = (fraction) => bottom - fraction * (bottom - top);

  // A level covers all that reaches it, and the next is painted on top, so that no seams show.
  const covered = (level) => names.flatMap((_, row) => {
    const threshold = highest * (level / HEAT_LEVELS) ** 2;
    const reaches = (column) =>
      column >= 0 && column < frequencies.length && values[row * frequencies.length + column] >= threshold;
    const ends = edges.filter((_, column) => reaches(column) !== reaches(column - 1));
    return ends.flatMap((end, index) =>
      (index % 2 ? [getCorners(ends[index - 1], top + step * row, end, top + step * (row + 1))] : []));
  });
  return makeImage(width, bottom + MARGIN.bottom, label,
    Array.from({ length: HEAT_LEVELS }, (_, level) => svg("path", {
      fill: getHeatColour(level),
      d: formatPath(getCorners(right + 10, top, right + 20, getColourBarY(level / HEAT_LEVELS))) + covered(level).map((corners) => formatPath(corners)).join(""),
    })),
    names.map((name, row) => svg("text", { class: "end", x: left - 6, y: top + step * (row + 0.5) + 4 }, name)),
    makeXAxisLabels(x, left, right, bottom, axisLabel),
    [0, 0.5, 1].map((fraction) => svg("text", { x: right + 24, y: getColourBarY(fraction) + 4 }, formatNumber(highest * fraction ** 2))),
    makeVerticalLabel(width - 4, (top + bottom) / 2, label));
}

// Creating elements. Strings become text nodes, so no name is ever read as markup.

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  populate(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// An SVG image in which a unit is a pixel.
const makeImage = (width, height, label, ...children) =>
  svg("svg", { width, height, role: "img", "aria-label": label }, children);

// The path data of polylines.
const formatPath = (...lines) =>
  lines.map((line) => `M${line.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`).join("");

const getCorners = (left, top, right, bottom) => [[left, top], [right, top], [right, bottom], [left, bottom]];

const decodeBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

const formatNumber = (value) => String(Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 6)));

function makeMenu(label, options, selected, onSelect) {
  const onchange = (event) => onSelect(event.target.selectedIndex);
  const select = html("select", { "aria-label": label, onchange },
    options.map((text) => html("option", {}, text)));
  select.selectedIndex = selected;
  return select;
}

function makeChips(label, options, selected, onSelect) {
  const buttons = options.map((text, index) => html("button", {
    "aria-pressed": index === selected,
    onclick() {
      buttons.forEach((button, other) => (button.ariaPressed = other === index));
      onSelect(index);
    },
  }, text));
  return html("div", { class: "chips", role: "group", "aria-label": label }, buttons);
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

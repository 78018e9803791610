// A vector PDF of the SVG paths, circles and texts in an element, as the browser has laid them out.

const POINTS_PER_PIXEL = 0.75;

// PDF has no quadratic curve. `v`, a cubic with one free control point, approximates it.
const PATH_OPERATORS = { M: "m", L: "l", Q: "v", C: "c", z: "h" };
// Helvetica, which every reader has, holds the characters of Windows-1252.
const CODES = new Map([...new TextDecoder("windows-1252").decode(Uint8Array.from({ length: 256 }, (_, code) => code))]
  .map((char, code) => [char, code]));

// All text is written in hexadecimal, so no name can end its string.
const hex = (codes, digits) => `<${codes.map((code) => code.toString(16).padStart(digits, "0")).join("")}>`;
const encodeGlyphs = (text) => hex([...text].map((char) => CODES.get(char) ?? CODES.get("?")), 2);
const encodeUnicode = (text) => hex(`\ufeff${text}`.split("").map((char) => char.charCodeAt(0)), 4);
const formatPdfNumbers = (...values) => values.map((value) => +value.toFixed(3)).join(" ");
const formatPdfColour = (css) => formatPdfNumbers(...css.match(/[\d.]+/g).slice(0, 3).map((value) => value / 255));

function renderPdf(container, title) {
  const { left, top, width, height } = container.getBoundingClientRect();
  const opacities = new Set();
  const marks = [...container.querySelectorAll(":is(path, circle, text):not(defs *)")].map((element) => {
    const style = getComputedStyle(element);
    const { a, b, c, d, e, f } = element.getScreenCTM();
    opacities.add(style.fillOpacity);
    return ["q", formatPdfNumbers(a, b, c, d, e - left, f - top), `cm /O${style.fillOpacity} gs`,
      element.tagName === "text" ? formatPdfText(element, style) : formatPdfShape(element, style), "Q"].join(" ");
  });
  const page = [POINTS_PER_PIXEL * width, POINTS_PER_PIXEL * height];
  const content = [`${formatPdfNumbers(POINTS_PER_PIXEL, 0, 0, -POINTS_PER_PIXEL, 0, page[1])} cm 1 j`, ...marks].join("\n");
  return makePdfFile([
    "<</Type/Catalog/Pages 3 0 R>>",
    `<</Title${encodeUnicode(title)}/Producer(acoubench)>>`,
    "<</Type/Pages/Kids[4 0 R]/Count 1>>",
    `<</Type/Page/Parent 3 0 R/MediaBox[0 0 ${formatPdfNumbers(...page)}]/Contents 5 0 R/Resources<<` +
      "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>" +
      `/ExtGState<<${[...opacities].map((opacity) => `/O${opacity}<</ca ${opacity}>>`).join("")}>>>>>>`,
    `<</Length ${content.length}>>\nstream\n${content}\nendstream`]);
}

function formatPdfText(element, style) {
  const text = element.textContent;
  if (!element.getNumberOfChars()) return "";
  const { x, y } = element.getStartPositionOfChar(0);
  const glyphs = `BT /F ${parseFloat(style.fontSize)} Tf ${formatPdfNumbers(1, 0, 0, -1, x, y)} Tm ${encodeGlyphs(text)} Tj ET`;
  const halo = style.stroke === "none" ? ""
    : `${formatPdfColour(style.stroke)} RG ${parseFloat(style.strokeWidth)} w 1 Tr ${glyphs} 0 Tr`;
  return `/Span<</ActualText${encodeUnicode(text)}>>BDC ${halo} ${formatPdfColour(style.fill)} rg ${glyphs} EMC`;
}

function formatPdfShape(element, style) {
  if (element.tagName === "circle") {  // a line of no length, with round ends
    const [x, y, radius] = ["cx", "cy", "r"].map((name) => element[name].baseVal.value);
    return `${formatPdfColour(style.fill)} RG 1 J ${2 * radius} w ${formatPdfNumbers(x, y)} m ${formatPdfNumbers(x, y)} l S`;
  }
  const width = parseFloat(style.strokeWidth);
  const [filled, stroked] = [style.fill.startsWith("rgb"), style.stroke !== "none" && width > 0];
  return [
    filled && `${formatPdfColour(style.fill)} rg`,
    stroked && `${formatPdfColour(style.stroke)} RG ${width} w [${(style.strokeDasharray.match(/[\d.]+/g) ?? []).join(" ")}] 0 d`,
    element.getAttribute("d")?.replace(/([MLQCz])([^MLQCz]*)/g, (_, command, points) => `${points} ${PATH_OPERATORS[command]}\n`),
    filled ? (stroked ? "B" : "f") : (stroked ? "S" : "n"),
  ].filter(Boolean).join(" ");
}

// The objects are numbered from 1, and start with the catalogue and the information. All is ASCII.
function makePdfFile(objects) {
  let text = "%PDF-1.5\n";
  const offsets = objects.map((object, index) => {
    const offset = text.length;
    text += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return `${String(offset).padStart(10, "0")} 00000 n \n`;
  });
  const count = objects.length + 1;
  const ending = `xref\n0 ${count}\n0000000000 65535 f \n${offsets.join("")}` +
    `trailer\n<</Size ${count}/Root 1 0 R/Info 2 0 R>>\nstartxref\n${text.length}\n%%EOF\n`;
  return new Blob([text, ending], { type: "application/pdf" });
}

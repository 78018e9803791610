// The drawing of a design, from the SVG that matplotlib wrote.

const DRAWING_MARGIN = 14;
const LINE_HEIGHT = 16;
const DRAWINGS = await decompressJson(document.getElementById("drawings").textContent);

function decompressJson(base64) {
  const stream = new Blob([decodeBase64(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// As large as fits in `width` by `height`. Without a `title` it is a thumbnail, and has no text.
function makeDrawing(index, width, height, title) {
  const { svg: markup, box: [x, y, boxWidth, boxHeight], unit, scale } = DRAWINGS[index];
  const top = DRAWING_MARGIN + (title ? LINE_HEIGHT + 4 : 0);
  const bottomMargin = DRAWING_MARGIN + (title && unit ? LINE_HEIGHT : 0);
  const zoom = Math.min((width - 2 * DRAWING_MARGIN) / boxWidth, (height - top - bottomMargin) / boxHeight);
  const [left, bottom] = [(width - zoom * boxWidth) / 2, top + zoom * boxHeight];
  const content = svg("g", { transform: `translate(${left - zoom * x} ${top - zoom * y}) scale(${zoom})` });
  content.innerHTML = markup;
  // The page's own rule for SVG text would otherwise replace matplotlib's default colour.
  for (const text of content.querySelectorAll("text")) title ? (text.style.fill ||= "#000") : text.remove();
  return populate(makeImage(width, bottom + bottomMargin, title ?? "A design"), { class: "drawing" }, [
    title && svg("text", { class: "label", x: DRAWING_MARGIN, y: DRAWING_MARGIN + 8 }, title),
    content,
    title && unit && makeScaleBar(left, bottom + LINE_HEIGHT - 2, zoom * scale, boxWidth / scale, unit)]);
}

function makeScaleBar(left, y, pixelsPerUnit, span, unit) {
  const length = getLinearTicks(0, span, 8)[1];
  if (!length) return null;
  const right = left + length * pixelsPerUnit;
  return [
    svg("path", { class: "axis", d: formatPath([[left, y - 4], [left, y], [right, y], [right, y - 4]]) }),
    svg("text", { x: right + 5, y: y + 2 }, `${formatTick(length)} ${unit}`)];
}

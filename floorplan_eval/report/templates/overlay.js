const unpack = (text, Type) => new Type(Uint8Array.from(atob(text || ""), c => c.charCodeAt(0)).buffer);
const lineStyles = unpack(data.lineStyles, Uint8Array);
const lineSizes = unpack(data.lineSizes, Uint32Array);
const points = unpack(data.points, Int16Array);
const firstPoint = new Uint32Array(lineSizes.length + 1);
lineSizes.forEach((size, line) => { firstPoint[line + 1] = firstPoint[line] + size; });

function outline(line) {
  const [look, symbol] = data.styles[lineStyles[line]];
  let ring = [];
  for (let i = firstPoint[line]; i < firstPoint[line + 1]; i++) {
    ring.push([points[2 * i] / data.steps, points[2 * i + 1] / data.steps]);
  }
  if (symbol.length) ring = symbol.map(([x, y]) => [ring[0][0] + x, ring[0][1] + y]);
  return "M" + ring.join(" ") + (look.fill === "none" ? "" : "Z");
}

function drawOverlay(plan) {
  const svg = document.getElementById("overlay");
  const add = (tag, attributes) => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  svg.replaceChildren();
  svg.parentNode.hidden = plan < 0;
  if (plan < 0) return;
  if (data.drawings[plan]) add("image", { href: "data:image/jpeg;base64," + data.drawings[plan] });
  const paths = new Map();
  for (let line = data.firstLine[plan]; line < data.firstLine[plan + 1]; line++) {
    paths.set(lineStyles[line], (paths.get(lineStyles[line]) || "") + outline(line));
  }
  for (const [style, d] of paths) add("path", { d, ...data.styles[style][0] });
  for (const [x, y, verdict, text] of data.captions[plan]) {
    add("text", { x, y, dy: ".35em", fill: data.captionColours[verdict] }).textContent = text;
  }
}

const PAGE = 20;
const byId = id => document.getElementById(id);
const columns = [data.texts[0], ...data.numbers, ...data.texts.slice(1)];
const isText = column => column < 1 || column > data.numbers.length;
const everyRow = columns[0].map((_, row) => row);
const collator = new Intl.Collator("en", { numeric: true });
const shown = value => value === null ? "–" : typeof value === "number" ? value.toFixed(3) : value;
const TESTS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, "=": (a, b) => Math.abs(a - b) < 5e-4,
  ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};
let sorted = everyRow, listed = everyRow, start = 0, chosen = 0;

function condition(query) {
  const [, name, sign, limit] = query.match(/^(.+?)\s*(<=|>=|<|>|=)\s*(-?[\d.]+)$/) || [];
  const column = data.headings.findIndex(heading => heading.toLowerCase() === name);
  if (!isText(column)) {
    return row => columns[column][row] !== null && TESTS[sign](columns[column][row], +limit);
  }
  return row => data.texts.some(texts => texts[row].toLowerCase().includes(query));
}

function filter() {
  const conditions = byId("filter").value.toLowerCase().split(",").map(part => condition(part.trim()));
  listed = sorted.filter(row => conditions.every(holds => holds(row)));
  showPage(0);
}

function sortBy(column, heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const each of heading.parentNode.children) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const values = columns[column], order = isText(column) ? collator.compare : (a, b) => a - b;
  sorted = [...everyRow].sort((i, j) =>
    (values[i] === null) - (values[j] === null) || direction * order(values[i], values[j]));
  filter();
}

function showPage(first) {
  start = first;
  const body = byId("plans").tBodies[0], page = listed.slice(start, start + PAGE);
  body.replaceChildren();
  for (const row of page) {
    const line = body.insertRow();
    columns.forEach((values, column) => Object.assign(line.insertCell(), {
      textContent: shown(values[row]), className: isText(column) ? "text" : "",
    }));
    line.tabIndex = 0;
    line.classList.toggle("chosen", row === chosen);
    line.onfocus = () => choose(row, line);
    line.onclick = () => byId("viewer").scrollIntoView({ block: "nearest" });
    line.onkeydown = event => {
      const next = { ArrowDown: line.nextSibling, ArrowUp: line.previousSibling }[event.key];
      if (next) { event.preventDefault(); next.focus(); }
    };
  }
  byId("count").textContent = page.length
    ? `${start + 1} to ${start + page.length} of ${listed.length.toLocaleString("en")}` : "No plan matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= listed.length;
}

function choose(row, line) {
  chosen = row;
  for (const each of line.parentNode.children) each.classList.toggle("chosen", each === line);
  const scores = data.numbers.map((values, i) => `${data.headings[1 + i]}\u00a0${shown(values[row])}`);
  byId("chosen").textContent = columns[0][row];
  byId("about").textContent = data.kept[row] < 0 ? `No picture: ${data.whyNot}.` : scores.join(" | ");
  drawOverlay(data.kept[row]);
}

data.headings.forEach((name, column) => {
  const heading = byId("plans").tHead.rows[0].appendChild(document.createElement("th"));
  heading.className = isText(column) ? "text" : "";
  heading.appendChild(document.createElement("button")).textContent = name;
  heading.onclick = () => sortBy(column, heading);
});
byId("filter").oninput = filter;
byId("previous").onclick = () => showPage(start - PAGE);
byId("next").onclick = () => showPage(start + PAGE);
showPage(0);
choose(0, byId("plans").tBodies[0].rows[0]);

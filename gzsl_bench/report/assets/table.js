// A page's table: its rows, and how they are filtered, sorted and opened.
const IN_THE_NAME_OR_DETAILS = ["rank", "notes", "paired CI", "CI rows", "CI classes"];
const squeezed = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}\s]/gu, "");

function rowsOf(page) {
  const keys = new Set();
  const complete = ({ section, cells }, position) => {
    const row = { section, cells, position, marks: [], ...page.rows?.[position] };
    const methods = methodsOf(row);
    if (page.rows) {
      row.key = keys.has(row.pipeline) ? `${row.pipeline} ${position}` : row.pipeline;
      keys.add(row.key);
      row.marks = [
        methods.some((method) => method.ours) && "ours", methods.some((method) => method.entry) && "entry",
        row.behind?.tie, row.usesUnseen && "trains on unseen descriptions",
        page.task === "open-set" && !row.usesUnseen && methods.some((method) => method.kind === "embedder") && "uses descriptions",
      ].filter(Boolean);
    }
    const texts = [section, ...cells.filter((cell) => typeof cell === "string"), ...row.marks];
    row.text = squeezed([...texts, ...methods.map((method) => method.title)].join(" "));
    return row;
  };
  page.allRows ??= page.sections.flatMap(([section, members]) => members.map((cells) => ({ section, cells }))).map(complete);
  return page.allRows;
}

function matchingRows() {
  const words = squeezed(view.filter).split(/\s+/);
  return rowsOf(view.page).filter((row) => words.every((word) => row.text.includes(word)));
}

function sorted(rows) {
  const { page, sort } = view;
  const column = page.header.indexOf(sort.replace(/^-/, ""));
  if (column < 0) return rows;
  const value = (row) => {
    if (page.rows && page.header[column] === "pipeline") return row.name;
    const isLeader = page.header[column] === "behind" && row.cells[0] && !row.behind;
    return isLeader ? [0] : row.cells[column];
  };
  // Empty cells go last.
  return [...rows].sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === null || b === null) return (a === null) - (b === null);
    return (sort.startsWith("-") ? -1 : 1) * (page.numeric[column] ? a[0] - b[0] : a.localeCompare(b));
  });
}

const scoreColumn = (page) => page.header.indexOf(page.boards ? "mean" : page.objective ?? "H");
const scoreText = (page, row) => row.cells[scoreColumn(page)][0];

// On a board, the score that ranks and the gap to the leader come right after the name.
function columnsOf(page) {
  const all = page.header.map((_, n) => n);
  if (!page.rows) return all.filter((n) => rowsOf(page).some((row) => row.cells[n]));
  const first = [page.header.indexOf("pipeline"), scoreColumn(page), page.header.indexOf("behind")];
  return [...first, ...all.filter((n) => !first.includes(n) && !IN_THE_NAME_OR_DETAILS.includes(page.header[n]))];
}

function headerCell(page, column) {
  const name = page.header[column];
  const [short, meaning] = columnWords(name) ?? ["", null];
  const smallFirst = !page.numeric[column] || ["behind", "seconds", "fpr95"].includes(name);
  const order = view.sort === name ? "ascending" : view.sort === `-${name}` ? "descending" : null;
  const onclick = () => {
    view.sort = (order ? order === "descending" : smallFirst) ? name : `-${name}`;
    remember();
    drawTable();
    byId("board").querySelector("[aria-sort] button").focus({ preventScroll: true });
  };
  return html("th", { scope: "col", class: page.numeric[column] || name === "behind" ? "number" : null, "aria-sort": order, title: meaning },
    html("button", { onclick }, html("span", {}, name === "behind" ? "vs leader" : name), html("small", {}, name === "mean" ? page.objective : short)));
}

function figureCell(page, row, column) {
  const cell = row.cells[column];
  if (row.behind && page.header[column] === "behind") {
    const { value, rows } = row.behind;
    return html("td", { class: "number" }, signed(-value), html("small", {}, interval(-value, rows)));
  }
  if (page.rows && page.header[column] === "behind") return html("td", { class: "number quiet" }, row.bar ? "–" : "leads");
  if (!page.numeric[column]) return html("td", { class: "text" }, cell ?? "–");
  return html("td", { class: column === scoreColumn(page) ? "number score" : "number" },
    cell ? [cell[0], cell[1] && html("small", {}, `± ${cell[1]}`)] : "–");
}

function bodyRows(page, row, columns) {
  const cells = (shown) => shown.map((column) => figureCell(page, row, column));
  if (!page.rows) return html("tr", {}, cells(columns));
  const details = () => html("tr", { class: "details" }, html("td", { colspan: columns.length }, detailsOf(page, row)));
  const isOpen = () => view.open.includes(row.key);
  const box = html("input", { type: "checkbox", value: row.key, "aria-label": `Compare ${row.name}`, onchange: () => toggleTick(row) });
  box.checked = view.ticked.includes(row.key);
  const [{ summary: sentence }] = methodsOf(row);
  const summary = sentence && html("span", { class: "summary" }, ` · ${sentence.replaceAll("`", "")}`);
  const opener = html("button", { "aria-expanded": isOpen() }, html("b", {}, row.name));
  const onclick = ({ target }) => {
    if (target.closest("label")) return;
    view.open = isOpen() ? view.open.filter((key) => key !== row.key) : [...view.open, row.key];
    remember();
    opener.setAttribute("aria-expanded", isOpen());
    if (isOpen()) line.after(details());
    else line.nextSibling.remove();
  };
  const line = html("tr", { class: "row", onclick },
    html("th", { scope: "row" }, html("div", {},
      html("label", {}, box, html("span", { class: "rank" }, row.cells[0]?.[0] ?? "")),
      html("div", {}, opener, " ", row.marks.map((name) => [mark(name), " "]),
        html("small", {}, html("code", {}, row.pipeline), row.bar ? ` · ${row.bar}` : summary)))),
    cells(columns.slice(1)));
  return [line, isOpen() && details()];
}

function drawTable() {
  const { page } = view;
  const [rows, columns] = [sorted(matchingRows()), columnsOf(page)];
  const wide = (name, ...content) => html("tr", { class: name }, html("td", { colspan: columns.length }, html("div", {}, content)));
  // Sections rank apart, so they also sort apart.
  const bodies = page.sections.map(([section]) => {
    const members = rows.filter((row) => row.section === section);
    return members.length > 0 && html("tbody", {},
      section && wide("section", html("b", {}, section), " ", page.rows && SECTIONS[section]),
      members.map((row) => bodyRows(page, row, columns)));
  });
  put("board", html("thead", {}, html("tr", {}, columns.map((column) => headerCell(page, column)))),
    rows.length ? bodies : html("tbody", {}, wide("nothing", `No row of this table matches “${view.filter}”.`)));
  fitTable();
}

// Headings stick to the window, unless the table is too wide for it and must scroll by itself.
function fitTable() {
  const holder = byId("board").parentElement;
  holder.classList.toggle("scrolls", byId("board").offsetWidth > holder.offsetWidth);
}

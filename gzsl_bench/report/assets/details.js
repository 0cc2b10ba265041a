// What an opened row shows.
function methodLine(method) {
  return html("div", { class: "method" },
    html("h4", {}, method.title, " ", html("code", {}, `--${method.kind} ${method.name}`), " ",
      method.ours && mark("ours"), method.entry && mark("entry")),
    html("p", {}, prose(method.summary || "It comes from a plugin that gives no description here.")),
    (method.paper || method.codeUrl) && html("p", { class: "quiet" },
      method.paperUrl ? link(method.paperUrl, method.paper) : method.paper,
      method.credit && `. ${method.credit}`,
      method.paper && method.codeUrl && " · ",
      method.codeUrl && link(method.codeUrl, method.entry ? "its page" : "the authors' code")),
    method.checked && html("p", { class: "quiet" }, html("b", {}, "Checked: "), prose(method.checked)));
}

// The one that most tells this pipeline from the others comes first.
function methodsOf(row) {
  const order = ["scorer", "embedder", "segmenter"];
  return (row.methods ?? []).map((id) => SITE.methods[id]).sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

// The row's entry on each dataset's board, as pairs of a page and a row.
function entriesOf(page, row) {
  if (!page.boards) return [[page, row]];
  return page.boards.map(pageCalled)
    .map((board) => [board, rowsOf(board).find((other) => other.pipeline === row.pipeline && !other.bar)])
    .filter(([, entry]) => entry);
}

function reproduction(entries) {
  const steps = [entries[0][1].install, ...entries.map(([board]) => board.data)];
  const commands = new Set([...steps.flatMap(([lines]) => lines), ...entries.flatMap(([, row]) => row.commands)]);
  const extras = entries.some(([board]) => board.isEncoded) ? "'.[extract]'" : ".";
  return [
    html("h3", {}, "Reproduce"),
    html("p", { class: "quiet" }, "In a clone of ", SITE.repository ? link(SITE.repository, "the repository") : "the repository",
      ", with Python 3.14.", [...new Set(steps.map(([, note]) => note))].map((note) => note && prose(` ${note}`))),
    commandBox([`pip install -e ${extras}`, ...commands]),
  ];
}

function detailsOf(page, row) {
  const entries = entriesOf(page, row);
  const figure = (name) => row.cells[page.header.indexOf(name)]?.[0];
  const facts = [
    row.score !== null && html("p", {},
      `${scoreText(page, row)}, give or take ${figure("CI rows")} on other test rows and ${figure("CI classes")} on other classes (95%). `,
      row.behind && `Against the leader: ${signed(-row.behind.value)}, or ${interval(-row.behind.value, row.behind.rows)} over rows `
        + `and ${interval(-row.behind.value, row.behind.classes)} over classes.`),
    row.bar && html("p", {}, `It is not ranked here: ${row.bar}.`),
    row.warnings?.map((text) => html("p", { class: "quiet" }, prose(text))),
  ];
  const perDataset = () => [
    html("h3", {}, "On each dataset"),
    html("ul", { class: "datasets" }, entries.map(([board, entry]) => html("li", {},
      link(address(board.id, { open: entry.key }), board.label), ` ${scoreText(board, entry)}, rank ${entry.cells[0][0]}`))),
  ];
  const settings = () => [
    html("h3", {}, "Settings chosen on validation"),
    row.settings.map(([seed, text]) => html("p", { class: "settings" }, html("b", {}, `seed ${seed} `), text || "none")),
  ];
  return html("div", {},
    html("div", { class: "halves" },
      html("div", {}, html("h3", {}, "Methods"), methodsOf(row).map(methodLine)),
      html("div", {}, html("h3", {}, "Score"), facts, reproduction(entries), page.boards ? perDataset() : settings())),
    !page.boards && html("div", { class: "plots" },
      curveCharts([row]), routingChart(row.routing), classChart(row.perClass, page.classes, page.nSeen)));
}

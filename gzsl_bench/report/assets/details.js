// What an opened row shows.
function methodLine(method) {
  return html("div", { class: "method" },
    html("h4", {}, method.title, " ", html("code", {}, `--${method.kind} ${method.name}`), " ",
      method.ours && mark("ours"), method.entry && mark("entry")),
    html("p", {}, prose(method.summary || "It comes from a plugin that gives no description here.")),
    (method.paper || method.codeUrl) && html("p", { class: "quiet" },
      method.paperUrl ? link(method.paperUrl, method.paper) : method.paper,
      method.paper && method.codeUrl && " · ",
      method.codeUrl && link(method.codeUrl, "the authors' code")),
    method.checked && html("p", { class: "quiet" }, html("b", {}, "Checked: "), prose(method.checked)));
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
  return [
    html("h3", {}, "Reproduce"),
    html("p", { class: "quiet" }, "In a clone of ", SITE.repository ? link(SITE.repository, "the repository") : "the repository",
      prose(", after `pip install -e .` "), steps.map(([, note]) => note && ` ${note}`)),
    commandBox([...commands]),
  ];
}

function detailsOf(page, row) {
  const entries = entriesOf(page, row);
  const figure = (name) => row.cells[page.header.indexOf(name)]?.[0];
  const facts = [
    row.score !== null && html("p", {},
      `${row.score.toFixed(2)}, give or take ${figure("CI rows")} on other test rows and ${figure("CI classes")} on other classes (95%). `,
      row.behind && `Against the leader: ${signed(-row.behind.value)}, or ${interval(-row.behind.value, row.behind.rows)} over rows `
        + `and ${interval(-row.behind.value, row.behind.classes)} over classes.`),
    row.bar && html("p", {}, `It is not ranked here: ${row.bar}.`),
    row.warnings?.map((text) => html("p", { class: "quiet" }, prose(text))),
  ];
  const perDataset = () => [
    html("h3", {}, "On each dataset"),
    html("ul", { class: "datasets" }, entries.map(([board, entry]) => html("li", {},
      link(address(board.id, { open: entry.key }), board.label), ` ${entry.score.toFixed(2)}, rank ${entry.cells[0][0]}`))),
  ];
  const settings = () => [
    html("h3", {}, "Settings chosen on validation"),
    row.settings.map(([seed, text]) => html("p", { class: "settings" }, html("b", {}, `seed ${seed} `), text || "none")),
  ];
  return html("div", {},
    html("div", { class: "halves" },
      html("div", {}, html("h3", {}, "Methods"), row.methods.map((id) => methodLine(SITE.methods[id]))),
      html("div", {}, html("h3", {}, "Score"), facts, reproduction(entries), page.boards ? perDataset() : settings())),
    !page.boards && html("div", { class: "plots" },
      curveCharts([row]), routingChart(row.routing), classChart(row.perClass, page.classes, page.nSeen)));
}

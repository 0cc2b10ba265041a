// A page with a table: the links to its neighbours, what it says first, and its notes.
function shelves(page) {
  const neighbours = PAGES.filter((other) => other.tab === page.tab);
  const chip = (other) => html("a", {
    href: address(other.id), class: other.boards ? "mean" : null, "aria-current": other === page ? "page" : null,
  }, other.label);
  return html("nav", { class: "shelves", "aria-label": "Boards" },
    [...new Set(neighbours.map((other) => other.shelf))].map((shelf) =>
      html("div", {}, shelf && html("span", {}, shelf), neighbours.filter((other) => other.shelf === shelf).map(chip))));
}

function leaderCard(page, [leading, next, gap]) {
  const [leader, rival] = [leading, next].map((position) => rowsOf(page)[position]);
  const name = (row) => link(address(page.id, { open: row.key }), row.name);
  const isTransductive = leader.section === "transductive";
  const which = leader.marks.includes("ours") ? "the best that is not ours" : "the runner-up";
  return html("div", { class: isTransductive ? "card second" : "card" },
    html("h2", { title: SECTIONS[leader.section] }, isTransductive ? "Transductive leader" : "Leader"),
    html("div", { class: "leader" },
      html("span", {}, name(leader), " ", leader.marks.filter((text) => text in KINDS).map(mark)),
      html("span", {}, html("small", {}, `${page.boards ? "mean " : ""}${page.objective} `), scoreText(page, leader))),
    html("p", {}, isTransductive && "It sees all the test examples at once. ",
      rival ? [html("b", {}, `${signed(gap.value)} over `, name(rival)), `, ${which}. `,
        `Its paired 95% interval is ${interval(gap.value, gap.rows)}: ${judgement(gap)}.`] : "It has no rival of its kind here."));
}

function dataFacts(page) {
  if (page.boards) return null;
  const unseen = page.classes.filter((name) => name !== "out of scope").length - page.nSeen;
  return `${page.nSeen} seen and ${unseen} unseen classes, and ${page.testRows.toLocaleString("en")} test rows. `
    + `Features: ${page.features}. Class descriptions: ${page.semantics}.`;
}

function drawPicture() {
  if (!view.page.rows) return;
  put("picture");
  put("picture", timeChart(view.page, matchingRows(), byId("picture").clientWidth));
}

function drawBoard(page) {
  const caveats = page.caveats.map((text) => html("p", { class: "caveat" }, text,
    page.links.map(([id, label]) => [" ", link(address(id), label)])));
  const opening = page.rows ? html("section", { class: "opening" },
    html("div", {},
      html("p", { class: "task" }, TASKS[page.task].title), html("h1", {}, page.heading),
      html("p", {}, TASKS[page.task].text, " ", link("#about", "More")), caveats,
      page.contests.map((contest) => leaderCard(page, contest)),
      !page.contests.length && html("p", { class: "caveat" }, "No row here is ranked. Each says why."),
      html("p", {}, link("#methods", "What each method is"), " · ", link("#enter", "Enter your own"))),
    html("figure", { id: "picture" })) : [html("h1", {}, page.heading), caveats];
  const oninput = ({ target }) => {
    view.filter = target.value;
    remember();
    drawTable();
    drawPicture();
  };
  const marks = Object.keys(MARKS).filter((name) => rowsOf(page).some((row) => row.marks.includes(name)));
  const columns = columnsOf(page).map((n) => page.header[n]).filter((name) => page.rows || name !== "pipeline");
  const notes = [page.rows && dataFacts(page), ...page.notes, page.boards && SITE.about].filter(Boolean);
  put("main", shelves(page), opening,
    notes.length > 0 && html("p", { class: "notes quiet" }, notes.join(" ")),
    html("div", { class: "controls" },
      html("input", { id: "filter", type: "search", value: view.filter, placeholder: "Filter, such as W-SVM", "aria-label": "Filter rows", oninput }),
      html("span", { class: "quiet" }, page.rows ? "Open a row for its paper and its command. Tick rows to compare them." : "")),
    columns.some(columnWords) && html("details", {}, html("summary", {}, "What the columns and marks mean"),
      html("p", { class: "quiet" }, "Scores are percentages, in which every class weighs the same. Choose a heading to sort by it."),
      glossary(columns, marks)),
    html("div", { class: page.rows ? "holder" : "holder plain" }, html("table", { id: "board" })),
    page.figures.map(([src, caption]) =>
      html("figure", { class: "drawn" }, html("img", { src, alt: caption }), html("figcaption", {}, caption))));
  drawTable();
  drawPicture();
}

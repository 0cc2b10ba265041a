// The panel at the foot of the window, which compares the ticked rows with the first of them.
let showsMore = innerWidth > 700;

function toggleTick(row) {
  const others = view.ticked.filter((key) => key !== row.key);
  view.ticked = others.length < view.ticked.length ? others : [...others.slice(0, COLOURS.length - 1), row.key];
  remember();
  for (const box of document.querySelectorAll("#board input")) box.checked = view.ticked.includes(box.value);
  drawPicture();
  drawComparison();
}

function pairedGap(page, first, second) {
  if (first.score === null || second.score === null) return null;
  const [later, earlier] = [first.position, second.position].sort((a, b) => b - a);
  const margin = (unit) => page.pairs[unit][later]?.[earlier] / 100;
  const gap = { value: first.score - second.score, rows: margin("rows"), classes: margin("classes") };
  return Number.isNaN(gap.rows) ? null : gap;
}

function judgement({ value, rows, classes }) {
  if (Math.abs(value) <= rows) return "within chance";
  return Math.abs(value) <= classes ? "beyond chance on these classes, though not on others" : "beyond chance";
}

function gapLine(page, first, other) {
  const gap = pairedGap(page, first, other);
  if (!gap) return prose("This page has no interval for the two. `gzsl-bench compare` gives one.");
  return [
    html("b", {}, signed(gap.value)), `, ${judgement(gap)}. `,
    html("span", { class: "quiet" },
      `95% intervals: ${interval(gap.value, gap.rows)} over rows, ${interval(gap.value, gap.classes)} over classes.`),
  ];
}

function gapsByDataset(page, [first, ...others]) {
  const entryOn = (board, row) => entriesOf(page, row).find(([other]) => other === board)?.[1];
  const cell = (board, other) => {
    const [a, b] = [entryOn(board, first), entryOn(board, other)];
    const gap = a && b && pairedGap(board, a, b);
    return html("td", { class: "number" }, gap ? [signed(gap.value), html("small", {}, interval(gap.value, gap.rows))] : "–");
  };
  return html("table", { class: "gaps" },
    html("tr", {}, html("th", {}, `${first.name} minus`), others.map((row) => html("th", { class: "number" }, row.name))),
    page.boards.map(pageCalled).map((board) =>
      html("tr", {}, html("td", {}, board.label), others.map((other) => cell(board, other)))));
}

function drawComparison() {
  const { page } = view;
  const rows = view.ticked.map((key) => rowsOf(page).find((row) => row.key === key));
  const panel = byId("comparison");
  panel.hidden = !rows.length;
  if (rows.length) {
    const [first, ...others] = rows;
    const key = (n) => !page.boards && svg("svg", { class: "key", viewBox: "0 0 30 10" }, svg("path", { d: "M0 5H30", ...stroke(n) }));
    const more = !others.length ? [] : page.boards ? [gapsByDataset(page, rows)] : curveCharts(rows);
    const toggle = () => {
      showsMore = !showsMore;
      drawComparison();
      panel.querySelector("button").focus();
    };
    put("comparison", html("div", {},
      html("div", { class: "lines" },
        html("div", { class: "buttons" },
          more.length > 0 && html("button", { onclick: toggle, "aria-expanded": showsMore },
            `${showsMore ? "Hide" : "Show"} ${page.boards ? "datasets" : "curves"}`),
          html("button", { onclick: () => rows.forEach(toggleTick) }, "Clear")),
        html("p", {}, key(0), html("b", {}, first.name), others.length ? "" : " Tick another row to compare it with."),
        others.map((other, n) => html("p", {}, key(n + 1), "minus ", html("b", {}, other.name), ": ", gapLine(page, first, other)))),
      showsMore && more.length > 0 && html("div", { class: "more" }, more)));
  }
  document.body.style.paddingBottom = `${panel.offsetHeight}px`;
}

const COLOURS = ["#2a6fdb", "#e6731f", "#1a9e77", "#b5519e", "#a88c00", "#7a8594"];
// Each later curve is thinner and dashed otherwise, so that equal curves all show.
const STROKES = [[5, null], [3, "9 5"], [2.2, "2 5"], [1.8, "14 4 2 4"], [1.5, "5 9"], [1.2, null]];
const PERCENT = [0, 20, 40, 60, 80, 100];

// An axis has a title and ticks, and may have `log`, `range` and `marks` (place and text).
function frame(title, across, up, [width, height], draw) {
  const box = { left: 44, right: width - 14, top: 10, bottom: height - 38 };
  const scale = (axis, from, to) => {
    const warp = axis.log ? Math.log : Number;
    const [low, high] = (axis.range ?? [axis.ticks[0], axis.ticks.at(-1)]).map((end) => warp(end));
    return (value) => +(from + ((warp(value) - low) / (high - low)) * (to - from)).toFixed(1);
  };
  const x = scale(across, box.left, box.right);
  const y = scale(up, box.bottom, box.top);
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    up.ticks.map((tick) => [
      svg("line", { class: "grid", x1: box.left, x2: box.right, y1: y(tick), y2: y(tick) }),
      label(tick, { x: box.left - 6, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    (across.marks ?? across.ticks.map((tick) => [tick, tick])).map(([at, text]) =>
      label(text, { x: x(at), y: box.bottom + 16 })),
    label(across.title, { x: (box.left + box.right) / 2, y: height - 4 }),
    label(up.title, { transform: `translate(11 ${(box.top + box.bottom) / 2}) rotate(-90)` }),
    draw(x, y, box));
}

const swatch = (colour, kind = null) => html("i", { class: kind, style: `background:${colour}` });

function chart(title, across, up, draw, legend = []) {
  return html("figure", {}, html("h4", {}, title), frame(title, across, up, [340, 240], draw),
    html("figcaption", { class: "legend" }, legend.map((name, n) => html("span", {}, swatch(COLOURS[n]), name))));
}

function stroke(n) {
  const [width, dashes] = STROKES[n];
  return { fill: "none", stroke: COLOURS[n], "stroke-width": width, "stroke-dasharray": dashes };
}

function curveCharts(rows) {
  const plot = (title, [across, acrossTitle], [up, upTitle]) =>
    chart(title, { ticks: PERCENT, title: acrossTitle }, { ticks: PERCENT, title: upTitle },
      (x, y) => rows.map(({ name, curves }, n) => svg("polyline", {
        points: curves[across].map((value, i) => `${x(value)},${y(curves[up][i])}`).join(" "),
        ...stroke(n), ...(rows.length === 1 ? { "stroke-width": 2.5 } : {}),
      }, svg("title", {}, name))));
  const all = (key) => rows.every(({ curves }) => curves?.[key]);
  if (!["seen_correct", "seen_rejected", "unseen_rejected"].every(all)) return [];
  const found = ["unseen_rejected", "unseen rows called novel, %"];
  const traded = all("unseen_correct") ? ["unseen_correct", "unseen accuracy, %"] : found;
  return [
    plot("Seen-unseen curve", traded, ["seen_correct", "seen accuracy, %"]),
    plot("ROC curve", ["seen_rejected", "seen rows called novel, %"], found),
  ];
}

function bar(x, y, [from, to], [low, high], colour, title) {
  return svg("rect", {
    x: x(from), width: x(to) - x(from), y: y(high), height: y(low) - y(high), fill: COLOURS[colour],
  }, svg("title", {}, title));
}

function routingChart(shares) {
  if (!shares.some(Boolean)) return null;
  const domains = ["seen", "uncertain", "unseen"];
  const across = { ticks: [0, 2], marks: [[0.5, "seen rows"], [1.5, "unseen rows"]], title: "" };
  return chart("Where the segmenter sent rows", across, { ticks: PERCENT, title: "share of rows, %" },
    (x, y) => shares.map((share, n) => {
      const side = Math.floor(n / 3);
      const low = shares.slice(3 * side, n).reduce((a, b) => a + b, 0);
      return bar(x, y, [side + 0.2, side + 0.8], [low, low + share], [0, 2, 1][n % 3], `${domains[n % 3]}: ${share}%`);
    }), ["seen", "unseen", "uncertain"]);
}

function classChart(accuracies, names, nSeen) {
  const classes = accuracies
    .map((accuracy, n) => ({ accuracy, name: names[n], side: +(n >= nSeen) }))
    .filter((entry) => entry.accuracy >= 0)
    .sort((a, b) => a.side - b.side || b.accuracy - a.accuracy);
  const across = { ticks: [0, classes.length], marks: [], title: "classes, best first" };
  return chart("Per-class accuracy", across, { ticks: PERCENT, title: "accuracy, %" },
    (x, y) => classes.map(({ accuracy, name, side }, n) =>
      bar(x, y, [n, n + 1.1], [0, accuracy], side, `${name}: ${accuracy}%`)),
    ["seen", "unseen"]);
}

// The main picture: each pipeline's score against its time, with as many names as fit.
const KINDS = { ours: "var(--accent)", entry: "var(--entry)", other: "var(--point)" };
const kindOf = (row) => (row.marks.includes("ours") ? "ours" : row.marks.includes("entry") ? "entry" : "other");

function scoreAxis(scores, title) {
  // A few very weak pipelines would squeeze the others into a corner.
  const low = scores[scores.length > 12 ? Math.floor(0.8 * scores.length) : scores.length - 1];
  const step = [1, 2, 5, 10, 20].find((size) => (scores[0] - low) / size <= 7);
  const room = Math.max((scores[0] - low) / 14, 1);
  const range = [low - room, scores[0] + room];
  const ticks = Array.from({ length: 100 / step + 1 }, (_, n) => n * step).filter((tick) => range[0] <= tick && tick <= range[1]);
  return { ticks, range, title };
}

function timeAxis(seconds) {
  const range = [Math.min(...seconds) / 1.6, Math.max(...seconds) * 2.2];
  const all = [-1, 0, 1, 2, 3, 4, 5].flatMap((power) => [1, 3].map((n) => +(n * 10 ** power).toPrecision(1)));
  const inside = all.filter((tick) => range[0] <= tick && tick <= range[1]);
  const ticks = inside.length > 7 ? inside.filter((tick) => `${tick}`.includes("1")) : inside;
  return { ticks, range, log: true, title: "seconds to tune and fit (log scale)" };
}

// Points come in order of importance. A name goes in the nearest free place, or is left out.
function nameLabels(points, box) {
  const ruler = html("canvas").getContext("2d");
  const taken = points.map(({ x, y }) => [x - 5, y - 5, x + 5, y + 5]);
  const isFree = ([left, top, right, bottom]) => left > box.left && right < box.right + 12 && top > 0
    && bottom < box.bottom && !taken.some(([l, t, r, b]) => left < r && l < right && top < b && t < bottom);
  return points.map(({ x, y, row, isMain }) => {
    const text = row.name.length > 34 ? `${row.name.slice(0, 32)}…` : row.name;
    const font = `${kindOf(row) === "other" ? 400 : 700} 11.5px system-ui, sans-serif`;
    ruler.font = font;
    const width = ruler.measureText(text).width;
    const near = [[8, 0], [-8 - width, 0], [-width / 2, -14], [-width / 2, 14], [4, -13], [-4 - width, -13], [4, 13], [-4 - width, 13]];
    const far = [-22, 22, -36, 36].flatMap((dy) => [[6, dy], [-6 - width, dy], [-width / 2, dy]]);
    const area = ([dx, dy]) => [x + dx - 1, y + dy - 7, x + dx + width + 1, y + dy + 7];
    const gapTo = (point, [left, top, right, bottom]) =>
      Math.hypot(Math.max(left - point.x, 0, point.x - right), Math.max(top - point.y, 0, point.y - bottom));
    // A name beside two points could be either's, so it needs a line to its own.
    const isClear = (offset) => points.every((other) =>
      Math.hypot(other.x - x, other.y - y) < 4 || gapTo(other, area(offset)) > gapTo({ x, y }, area(offset)) + 2);
    const place = [...near.filter(isClear), ...(isMain ? far : [])].find((offset) => isFree(area(offset)));
    if (!place) return null;
    taken.push(area(place));
    const [dx, dy] = place;
    const end = { x2: x + Math.max(dx, Math.min(0, dx + width)), y2: y + dy - 6 * Math.sign(dy) };
    return [
      far.includes(place) && svg("line", { class: "pointer", x1: x, y1: y, ...end }),
      svg("text", { class: `name ${kindOf(row)}`, x: x + dx, y: y + dy + 4, style: `font:${font}` }, text),
    ];
  });
}

function timeChart(page, rows, width) {
  const time = (row) => Math.max(+row.cells[page.header.lastIndexOf("seconds")][0], 0.1);
  const ranked = rows.filter((row) => !row.bar);
  const scored = (ranked.length ? ranked : rows).filter((row) => row.score !== null).sort((a, b) => b.score - a.score);
  if (!scored.length) return [];
  const up = scoreAxis(scored.map((row) => row.score), `${page.boards ? "mean " : ""}${page.objective}, %`);
  const shown = scored.filter((row) => row.score >= up.range[0]);
  const inductive = shown.filter((row) => row.section === "inductive");
  const unbeaten = inductive.filter((row, n) => inductive.slice(0, n).every((other) => time(other) > time(row)));
  const leading = page.contests.flatMap(([leader, rival]) => [leader, rival]);
  const importance = (row) => 4 * view.ticked.includes(row.key) + 2 * leading.includes(row.position) + unbeaten.includes(row);

  const draw = (x, y, box) => {
    const points = shown
      .map((row, n) => ({ row, x: x(time(row)), y: y(row.score), isMain: importance(row) > 0 || n < 8 }))
      .sort((a, b) => importance(b.row) - importance(a.row));
    const steps = unbeaten.map((row) => `H${x(time(row))} V${y((unbeaten[unbeaten.indexOf(row) + 1] ?? row).score)}`);
    const dots = points.map(({ row, x: cx, y: cy }) => {
      const common = {
        class: view.ticked.includes(row.key) ? "point ticked" : "point", fill: KINDS[kindOf(row)],
        onclick: () => toggleTick(row),
      };
      const title = svg("title", {}, `${row.name}: ${scoreText(page, row)} in ${time(row)} s. Click to compare.`);
      return row.section === "transductive"
        ? svg("path", { ...common, d: `M${cx} ${cy - 7} l7 7 l-7 7 l-7 -7 z` }, title)
        : svg("circle", { ...common, cx, cy, r: 5 }, title);
    });
    const frontier = unbeaten.length && svg("path", { class: "frontier", d: `M${box.right} ${y(unbeaten[0].score)} ${steps.join(" ")}` });
    return [frontier || null, nameLabels(points, box), dots.reverse()];
  };

  const title = "Accuracy against time";
  const has = (kind) => shown.some((row) => kindOf(row) === kind);
  const hidden = scored.length - shown.length;
  return [
    html("h2", {}, title, html("small", {}, "higher and further left is better")),
    frame(title, timeAxis(shown.map(time)), up, [width, width < 500 ? 340 : 385], draw),
    html("figcaption", { class: "legend" },
      has("ours") && html("span", {}, swatch(KINDS.ours, "round"), "ours"),
      has("entry") && html("span", {}, swatch(KINDS.entry, "round"), "entered"),
      (has("ours") || has("entry")) && html("span", {}, swatch(KINDS.other, "round"), "others"),
      shown.some((row) => row.section === "transductive") && html("span", {}, swatch(KINDS.other, "diamond"), "transductive"),
      unbeaten.length > 0 && html("span", {}, html("i", { class: "dashes" }), "best for its time"),
      hidden > 0 && html("span", {}, `${hidden} weaker not shown`)),
  ];
}

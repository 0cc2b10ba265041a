// The pages without a board.
const paragraph = (text) => html("p", {}, prose(text));
const manualPage = (path) => (SITE.repository ? link(`${SITE.repository}/blob/HEAD/${path}`, path) : html("code", {}, path));

function methodsPage() {
  const methods = Object.values(SITE.methods);
  const ours = [...new Set(methods.filter((method) => method.ours).map((method) => `\`${method.name}\``))];
  return [
    html("h1", {}, "The methods"),
    html("p", { class: "lead" },
      "Each row of a board is a pipeline: up to three methods that work together. ",
      ours.length > 0 && prose(`Ours: ${ours.join(", ")}. `),
      "The published methods that come with gzsl-bench are our implementations, not their authors' code. Each says how it was checked."),
    Object.entries(ROLES).map(([kind, text]) => {
      const members = methods.filter((method) => method.kind === kind).sort((a, b) => !!b.ours - !!a.ours);
      return members.length > 0 && html("section", {}, html("h2", {}, `${kind[0].toUpperCase()}${kind.slice(1)}s`),
        html("p", { class: "quiet" }, text), html("div", { class: "methods" }, members.map(methodLine)));
    }),
  ];
}

function aboutPage() {
  const step = (kind) => html("div", {}, html("b", {}, kind), html("p", {}, ROLES[kind]));
  const arrow = () => html("span", { class: "arrow", "aria-hidden": true }, "→");
  return html("article", {},
    html("h1", {}, "How the boards work"),
    html("p", { class: "lead" }, "These boards rank methods for recognising classes that have no training examples. gzsl-bench tunes and tests all of them in the same way."),
    SITE.about && html("p", {}, SITE.about),
    html("h2", {}, "The tasks"),
    paragraph("A row is one example, such as an image or a sentence, given as a vector of features. A class's description is a vector too, made from its attributes or its name."),
    Object.values(TASKS).map(({ title, text }) => html("p", {}, html("b", {}, `${title}. `), text)),
    html("h2", {}, "A pipeline"),
    html("div", { class: "diagram" }, html("span", {}, "a row"), arrow(),
      html("section", {}, step("scorer"), step("embedder")), arrow(), step("segmenter"), arrow(), html("span", {}, "its label")),
    paragraph("A pipeline may lack the scorer or, in the open-set task, the embedder. A board's large name leaves out the usual segmenter, and the small line under it names every part."),
    html("h2", {}, "The rules"),
    html("ul", {}, [
      "Every setting is chosen on validation data, which is cut from the training rows. The test is run once, after that.",
      "A method gets the test rows as one shuffled batch, seen and unseen mixed, and never gets their labels.",
      "A board holds runs on the same data alone. A row averages seeds of the same code alone, and the newest code ranks.",
      "Whether a gap is real is judged by a paired bootstrap: the test rows are drawn again 1,000 times, and both pipelines are scored on each draw. Drawing classes instead asks whether the gap would hold on other classes.",
    ].map((text) => html("li", {}, text))),
    html("p", {}, "The details are in ", manualPage("docs/protocol.md"), " and ", manualPage("docs/leaderboards.md"), "."),
    html("h2", {}, "Columns and marks"), glossary([...COLUMNS.keys()].filter((name) => name !== "runs"), Object.keys(MARKS)));
}

function enterPage() {
  const main = PAGES.find((page) => page.rows);
  const boards = main?.boards?.map(pageCalled) ?? (main ? [main] : []);
  const names = boards.map((page) => page.label).join(",");
  const datasets = /^[\w,-]+$/.test(names) ? names : "NAMES";
  const step = (text, ...lines) => html("li", {}, paragraph(text), lines.length > 0 && commandBox(lines));
  return html("article", {},
    html("h1", {}, "Enter your own method"),
    html("p", { class: "lead" }, "A method is a small Python class in a package of your own. gzsl-bench tunes and tests it as it does every other."),
    html("ol", { class: "steps" },
      step("In a clone of the repository, start from a working template, and check it.",
        "pip install -e '.[extract]'", "gzsl-bench new-plugin my-idea --role embedder", "pip install -e ./my-idea", "gzsl-bench check my-idea"),
      step("Write your method. Develop it with `--validation-only`, which leaves the test rows alone."),
      step("Build the main board's datasets, and run it on them.", ...boards.flatMap((page) => page.data[0]),
        `gzsl-bench --dataset ${datasets} --embedder my-idea --seeds 3 --out leaderboards/entries/my-idea`),
      step("Pin your package in `leaderboards/entries/my-idea/requirements.txt`, and describe it in `about.txt` beside that. Then check the entry, render the boards, and open a pull request.",
        "gzsl-bench verify leaderboards/entries/my-idea", "gzsl-bench leaderboard --render-only")),
    html("p", {}, "The pull request's checks run your records again. That shows that they can be reproduced, not that they are honest, so a maintainer also reads the plugin. See ", manualPage("docs/entering.md"), "."));
}

function missingPage(id) {
  return html("article", {},
    html("h1", {}, "No such page"),
    html("p", { class: "caveat" }, `This site has no page called “${id}”. It may have been renamed.`),
    html("ul", {}, PAGES.map((page) => html("li", {}, link(address(page.id), `${page.tab}: ${page.heading}`)))));
}

const GUIDES = new Map([["methods", ["Methods", methodsPage]], ["about", ["About", aboutPage]], ["enter", ["Enter", enterPage]]]);

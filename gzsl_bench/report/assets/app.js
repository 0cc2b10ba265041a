// What is on show. The address holds all of it, so a link or the Back button restores it.
let view;

function remember() {
  const query = [
    ["filter", view.filter], ["sort", view.sort],
    ...view.open.map((key) => ["open", key]), ...view.ticked.map((key) => ["tick", key]),
  ];
  history.replaceState(null, "", address(view.page.id, query.filter(([, value]) => value)));
}

function drawTabs(page, id) {
  const tab = (target, text, isCurrent) => html("a", { href: address(target), "aria-current": isCurrent ? "page" : null }, text);
  put("tabs",
    [...new Set(PAGES.map((other) => other.tab))].map((name) => {
      const within = PAGES.filter((other) => other.tab === name);
      const same = within.find((other) => other.label === page?.label && other.shelf === page.shelf);
      return tab((same ?? within[0]).id, name, name === page?.tab);
    }),
    [...GUIDES].map(([target, [text]]) => tab(target, text, target === id)));
}

function draw() {
  const [path, search] = location.hash.slice(1).split("?");
  const id = new URLSearchParams(`id=${path}`).get("id") || PAGES[0].id;
  const [page, query] = [pageCalled(id), new URLSearchParams(search)];
  const keys = (name) => [...new Set(query.getAll(name))].filter((key) => page && rowsOf(page).some((row) => row.key === key));
  view = {
    page, filter: query.get("filter") ?? "", sort: query.get("sort") ?? "",
    open: keys("open"), ticked: keys("tick").slice(0, COLOURS.length),
  };
  drawTabs(page, id);
  if (page) drawBoard(page);
  else put("main", GUIDES.has(id) ? GUIDES.get(id)[1]() : missingPage(id));
  document.title = [document.querySelector("h1").textContent, page?.tab, SITE.title].filter(Boolean).join(" · ");
  drawComparison();
  const opened = document.querySelector(".details")?.previousSibling;
  if (opened) opened.scrollIntoView();
  else scrollTo(0, 0);
}

onhashchange = draw;
onresize = () => {
  if (!view.page) return;
  fitTable();
  drawPicture();
};
draw();

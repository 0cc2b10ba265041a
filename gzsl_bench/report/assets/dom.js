const [SITE, ...PAGES] = JSON.parse(document.getElementById("data").textContent);

// Elements are built node by node, so that no name from a record is ever parsed as HTML.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
function put(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const link = (href, ...children) => html("a", { href }, children);
const tag = (kind, text, title = null) => html("span", { class: `tag ${kind}`, title }, text);
// Text in which `backticks` mark code.
const prose = (text) => text.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part));
const signed = (value) => (Math.abs(value) < 0.005 ? "" : value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);
const interval = (value, margin) => `${signed(value - margin)} to ${signed(value + margin)}`;

// A link holds the page, and what the reader has filtered, sorted, opened and ticked on it.
function address(id, query = []) {
  const text = new URLSearchParams(query).toString();
  return `#${encodeURIComponent(id)}${text ? "?" : ""}${text}`;
}
const pageCalled = (id) => PAGES.find((page) => page.id === id);

function commandBox(lines) {
  // A word is a box of its own, so that no line breaks at an option's hyphens.
  const words = (line) => line.split(/( )/).map((word) => (word.trim() ? html("span", {}, word) : word));
  const text = html("pre", {}, lines.map((line) => html("div", {}, words(line))));
  const onclick = async ({ target }) => {
    getSelection().selectAllChildren(text);
    const copied = await navigator.clipboard?.writeText(lines.join("\n")).then(() => true, () => false);
    target.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => { target.textContent = "Copy"; }, 1500);
  };
  return html("div", { class: "command" }, text, html("button", { onclick }, "Copy"));
}

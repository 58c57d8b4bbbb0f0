"use strict";

// Up to this many nodes get a row each. More are folded into bands of nodes that fail alike.
const UNFOLDED = 12;
// A band opens this many rows at a time.
const STEP = 50;
// The evidence panel tells of this many different sets of facts.
const SHOWN_EVIDENCE = 8;

// el makes an element. Strings among its children become text, never markup.
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const number = (n) => n.toLocaleString("en");
const count = (n) => `${number(n)} ${n === 1 ? "node" : "nodes"}`;
const sum = (bands) => bands.reduce((total, band) => total + band.total, 0);

function readBands({ bands, reasons, facts }) {
  const rejection = ([reason, ...indexes]) => ({ ...reasons[reason], facts: indexes.map((i) => facts[i]) });
  return bands.map(({ total, nodes }) => ({
    total,
    nodes: nodes.map((node) => ({ name: node.name, rejections: node.rejections.map(rejection) })),
  }));
}

const inColumn = (node, column) => node.rejections.filter((r) => r.column === column);

function matches(node, words) {
  node.text ??= [node.name, ...node.rejections.flatMap((r) => [r.column, r.predicate, r.reason, ...r.facts])].join("\n").toLowerCase();
  return words.every((word) => node.text.includes(word));
}

function narrow(bands, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return bands;
  return bands
    .map((band) => band.nodes.filter((node) => matches(node, words)))
    .filter((nodes) => nodes.length > 0)
    .map((nodes) => ({ total: nodes.length, nodes }));
}

function describe(rejection) {
  const notes = [rejection.counted ? "counted in the scheduler's message" : "not counted in the scheduler's message"];
  if (rejection.preemptible) notes.push("evicting pods could cure it");
  return [
    el("p", {}, el("b", {}, rejection.predicate), `: ${rejection.reason}`),
    el("ul", {}, ...rejection.facts.map((fact) => el("li", {}, fact))),
    el("p", { className: "muted" }, notes.join("; ")),
  ];
}

function evidence(band, column) {
  const alike = new Map();
  for (const node of band.nodes) {
    const key = JSON.stringify(inColumn(node, column));
    if (!alike.has(key)) alike.set(key, []);
    alike.get(key).push(node);
  }
  const shown = [...alike.values()].slice(0, SHOWN_EVIDENCE);
  const parts = shown.map((nodes) => {
    const others = nodes.length > 1 ? ` and ${number(nodes.length - 1)} more` : "";
    const who = band.total > 1 ? [el("p", {}, el("code", {}, nodes[0].name), others)] : [];
    return el("section", {}, ...who, ...inColumn(nodes[0], column).flatMap(describe));
  });
  const rest = band.total - shown.flat().length;
  if (rest > 0) parts.push(el("p", { className: "muted" }, `And ${count(rest)} more.`));
  return [el("h3", {}, `${column} on ${band.total > 1 ? count(band.total) : band.nodes[0].name}`), ...parts];
}

class HeatMap {
  constructor(container) {
    const data = JSON.parse(container.querySelector("script").textContent);
    this.columns = data.columns;
    this.bands = readBands(data);
    this.panel = container.querySelector("aside");
    this.overview = [...this.panel.childNodes];
    this.table = el("table", {});
    this.status = el("output", { className: "muted" });

    const hint = "Filter by node, rule or evidence";
    const filter = el("input", { type: "search", placeholder: hint, ariaLabel: hint, oninput: () => this.draw(filter.value) });
    let legend = "✗ rejected, * counted in the scheduler's message. The stronger the colour, the more nodes. Select a cell for its evidence.";
    if (this.bands.some((band) => band.nodes.length < band.total)) {
      legend += " To keep the page small, this matrix lists, and filters, only a sample of each row's nodes.";
    }
    container.prepend(el("div", { className: "map" },
      filter, this.status, el("div", { className: "scroller" }, this.table), el("p", { className: "muted" }, legend)));
    this.draw("");
  }

  draw(query) {
    let bands = narrow(this.bands, query);
    const shown = sum(bands);
    const all = sum(this.bands);
    const fitting = sum(bands.filter((band) => band.nodes[0].rejections.length === 0));
    this.status.value = `${shown === all ? "" : `${number(shown)} of `}${count(all)}, ${number(fitting)} fit`;
    this.select(null);

    const header = this.columns.map((column) => {
      const rejected = sum(bands.filter((band) => inColumn(band.nodes[0], column).length > 0));
      return el("th", { scope: "col" }, column, el("small", {}, number(rejected)));
    });
    if (shown <= UNFOLDED && bands.every((band) => band.nodes.length === band.total)) {
      bands = bands.flatMap((band) => band.nodes.map((node) => ({ total: 1, nodes: [node] })));
    }
    const largest = bands.reduce((most, band) => Math.max(most, band.total), 1);
    this.table.replaceChildren(
      el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "nodes", el("small", {}, "rejected:")), ...header)),
      ...bands.map((band) => this.section(band, band.total / largest)));
  }

  section(band, share) {
    const first = band.nodes[0].name;
    if (band.total === 1) return el("tbody", {}, this.row(band, first, share));

    const toggle = el("button", { ariaExpanded: "false" }, el("b", {}, count(band.total)), el("span", { className: "muted" }, ` ${first}, …`));
    const section = el("tbody", {}, this.row(band, toggle, share));
    toggle.onclick = () => {
      const opening = toggle.ariaExpanded === "false";
      toggle.ariaExpanded = String(opening);
      while (section.rows.length > 1) section.deleteRow(-1);
      if (opening) this.list(section, band.nodes);
    };
    return section;
  }

  list(section, nodes) {
    section.append(...nodes.slice(0, STEP).map((node) => this.row({ total: 1, nodes: [node] }, node.name, 0, "member")));
    if (nodes.length <= STEP) return;
    const button = el("button", {}, `Show more of ${count(nodes.length - STEP)}`);
    const more = el("tr", { className: "member more" }, el("th", { colSpan: this.columns.length + 1 }, button));
    button.onclick = () => {
      more.remove();
      this.list(section, nodes.slice(STEP));
    };
    section.append(more);
  }

  row(band, label, share, className = "") {
    const row = el("tr", { className }, el("th", { scope: "row" }, label), ...this.columns.map((column) => this.cell(band, column)));
    row.classList.toggle("fits", band.nodes[0].rejections.length === 0);
    row.style.setProperty("--share", Math.sqrt(share));
    return row;
  }

  cell(band, column) {
    const rejections = inColumn(band.nodes[0], column);
    if (rejections.length === 0) return el("td", {}, "·");
    const who = band.total > 1 ? count(band.total) : band.nodes[0].name;
    const button = el("button", { ariaLabel: `${column} rejects ${who}`, ariaPressed: "false" }, rejections.some((r) => r.counted) ? "✗*" : "✗");
    button.onclick = () => (this.selected === button ? this.select(null) : this.select(button, evidence(band, column)));
    return el("td", { className: "fail" }, button);
  }

  select(button, content = this.overview) {
    this.selected?.setAttribute("aria-pressed", "false");
    this.selected = button;
    this.selected?.setAttribute("aria-pressed", "true");
    this.panel.replaceChildren(...content);
  }
}

// A subject's matrices are parsed when it is first opened.
const subjects = [...document.querySelectorAll(".subject")];
for (const subject of subjects) {
  const build = () => {
    if (!subject.open) return;
    for (const container of subject.querySelectorAll(".matrix:not(:has(.map))")) new HeatMap(container);
  };
  subject.addEventListener("toggle", build);
  build();
}

const subjectFilter = document.getElementById("subject-filter");
if (subjectFilter) {
  subjectFilter.hidden = false;
  subjectFilter.oninput = () => {
    const query = subjectFilter.value.trim().toLowerCase();
    for (const subject of subjects) {
      const parts = [...subject.querySelectorAll("h2, .findings, :scope > pre")];
      subject.hidden = !parts.some((part) => part.textContent.toLowerCase().includes(query));
    }
  };
}

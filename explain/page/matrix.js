// This file draws each matrix as a heat map, and shows the evidence of a cell or a node.

// Up to this many nodes get a row each. More are folded into bands of nodes that fail alike.
const UNFOLDED = 12;
// A band opens this many rows at a time.
const STEP = 50;
// The evidence panel tells of this many different sets of facts.
const SHOWN_EVIDENCE = 8;

const sum = (bands) => bands.reduce((total, band) => total + band.total, 0);

function readBands({ bands, reasons, facts }) {
  const rejection = ([reason, ...indexes]) => ({ ...reasons[reason], facts: indexes.map((i) => facts[i]) });
  return bands.map((band) => {
    const listed = band.nodes.map((node) => ({ name: node.name, rejections: node.rejections.map(rejection) }));
    // Of the others, the page knows only that they have the same marks.
    const marks = listed[0].rejections.map(({ column, counted }) => ({ column, counted, facts: [] }));
    const bits = atob(band.others ?? "");
    const others = nodeNames.filter((_, index) => hasBit(bits, index)).map((name) => ({ name, rejections: marks, unlisted: true }));
    return { total: listed.length + others.length, nodes: listed.concat(others) };
  });
}

const inColumn = (node, column) => node.rejections.filter((r) => r.column === column);

function matches(node, words) {
  node.text ??= [node.name, ...node.rejections.flatMap((r) => [r.column, r.predicate, r.reason, ...r.facts])].join("\n").toLowerCase();
  return words.every((word) => node.text.includes(word));
}

function narrow(bands, query) {
  const words = wordsOf(query);
  if (words.length === 0) return bands;
  // A whole name means that node alone: node-1 is not node-10.
  const names = words.filter((word) => bands.some((band) => band.nodes.some((node) => node.name.toLowerCase() === word)));
  const parts = words.filter((word) => !names.includes(word));
  return bands
    .map((band) => band.nodes.filter((node) => (names.length === 0 || names.includes(node.name.toLowerCase())) && matches(node, parts)))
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

const leftOut = () => el("p", {}, "To stay small, this page leaves out the evidence for this node. A report on this workload alone has it.");

function evidence(band, column) {
  const alike = new Map();
  for (const node of band.nodes.filter((node) => !node.unlisted)) {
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
  if (parts.length === 0) parts.push(leftOut());
  else if (rest > 0) parts.push(el("p", { className: "muted" }, `And ${count(rest)} more.`));
  return [el("h3", {}, `${column} on ${band.total > 1 ? count(band.total) : band.nodes[0].name}`), ...parts];
}

// nodeEvidence is everything that rejects one node.
function nodeEvidence(node) {
  const parts = node.unlisted && node.rejections.length > 0 ? [leftOut()] : node.rejections.map((r) => el("section", {}, ...describe(r)));
  return [el("h3", {}, `Everything on ${node.name}`), ...(parts.length > 0 ? parts : [el("p", {}, "No rule rejects it.")])];
}

// On a narrow screen the panel would lie far below the table, so evidence opens under its row.
const narrowScreen = matchMedia("(max-width: 56rem)");

class HeatMap {
  constructor(container) {
    const data = JSON.parse(container.querySelector("script").textContent);
    this.inOrder = data.columns;
    this.deciding = data.deciding;
    this.bands = readBands(data);
    this.panel = container.querySelector("aside");
    this.overview = [...this.panel.childNodes];
    this.table = el("table", {});
    this.status = el("output", { className: "muted" });

    const hint = "Filter by node, rule or evidence";
    this.filter = el("input", { type: "search", placeholder: hint, ariaLabel: hint, oninput: () => this.draw() });
    let legend = "✗ rejected, * counted in the scheduler's message. The stronger the colour, the more nodes. Select a cell or a node for its evidence.";
    if (this.deciding.length > 0) legend += " A red heading is a rule that rejects the nearest node.";
    if (this.bands.some((band) => band.nodes.at(-1).unlisted)) {
      legend += " To keep the page small, this matrix has the evidence of only a few nodes in each row.";
    }
    container.prepend(el("div", { className: "map" },
      this.filter, this.status, el("div", { className: "scroller" }, this.table), el("p", { className: "muted" }, legend)));
    this.pageQuery = "";
    narrowScreen.addEventListener("change", () => this.draw());
    this.draw();
  }

  // follow narrows the matrix to the nodes that the page's filter names. What was typed here stays until those change.
  follow(query) {
    if (query === this.pageQuery) return;
    this.filter.value = this.pageQuery = query;
    this.draw();
  }

  draw() {
    // A narrow screen shows few columns, so the deciding ones come first there.
    this.columns = narrowScreen.matches ? [...new Set([...this.deciding, ...this.inOrder])] : this.inOrder;
    let bands = narrow(this.bands, this.filter.value);
    const shown = sum(bands);
    const all = sum(this.bands);
    const fitting = sum(bands.filter((band) => band.nodes[0].rejections.length === 0));
    this.status.value = `${shown === all ? "" : `${number(shown)} of `}${count(all)}, ${number(fitting)} fit`;
    this.select(null);

    const header = this.columns.map((column) => {
      const rejected = sum(bands.filter((band) => inColumn(band.nodes[0], column).length > 0));
      return el("th", { scope: "col", className: this.deciding.includes(column) ? "deciding" : "" }, column, el("small", {}, number(rejected)));
    });
    if (shown <= UNFOLDED) {
      bands = bands.flatMap((band) => band.nodes.map((node) => ({ total: 1, nodes: [node] })));
    }
    const largest = bands.reduce((most, band) => Math.max(most, band.total), 1);
    this.table.replaceChildren(
      el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "nodes", el("small", {}, "rejected:")), ...header)),
      ...bands.map((band) => this.section(band, band.total / largest)));
  }

  section(band, share) {
    const first = band.nodes[0].name;
    if (band.total === 1) return el("tbody", {}, this.row(band, this.name(band.nodes[0]), share));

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
    section.append(...nodes.slice(0, STEP).map((node) => this.row({ total: 1, nodes: [node] }, this.name(node), 0, "member")));
    if (nodes.length <= STEP) return;
    const button = el("button", {}, `Show more of ${count(nodes.length - STEP)}`);
    const more = el("tr", { className: "member more" }, el("th", { colSpan: this.columns.length + 1 }, button));
    button.onclick = () => {
      more.remove();
      this.list(section, nodes.slice(STEP));
    };
    section.append(more);
  }

  name(node) {
    return this.selector(el("button", { title: `All evidence on ${node.name}` }, node.name), () => nodeEvidence(node));
  }

  // selector makes a button show some evidence, and hide it again.
  selector(button, content) {
    button.ariaPressed = "false";
    button.onclick = () => (this.selected === button ? this.select(null) : this.select(button, content()));
    return button;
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
    const button = el("button", { ariaLabel: `${column} rejects ${who}` }, rejections.some((r) => r.counted) ? "✗*" : "✗");
    return el("td", { className: "fail" }, this.selector(button, () => evidence(band, column)));
  }

  select(button, content = this.overview) {
    this.selected?.setAttribute("aria-pressed", "false");
    this.selected = button;
    this.selected?.setAttribute("aria-pressed", "true");
    this.inline?.remove();
    if (button && narrowScreen.matches) {
      this.inline = el("tr", { className: "inline" }, el("td", { colSpan: this.columns.length + 1 }, el("div", { role: "status" }, ...content)));
      button.closest("tr").after(this.inline);
      this.inline.querySelector("div").scrollIntoView({ block: "nearest" });
    } else {
      this.panel.replaceChildren(...content);
    }
  }
}

const heatMaps = new Map();
let nodeQuery = "";

// A subject's matrices are parsed when it is first opened.
function drawMatrices(subject) {
  if (!subject.open) return;
  for (const container of subject.querySelectorAll(".matrix")) {
    if (!heatMaps.has(container)) heatMaps.set(container, new HeatMap(container));
    heatMaps.get(container).follow(nodeQuery);
  }
}

function narrowMatrices(query) {
  nodeQuery = query;
  subjects.forEach(drawMatrices);
}

for (const subject of subjects) {
  subject.addEventListener("toggle", () => drawMatrices(subject));
  drawMatrices(subject);
}

// This file narrows the workloads and the tally of causes to what is typed in the filter at the top.

const finder = document.getElementById("finder");

const textOf = (parts) => [...parts].map((part) => part.textContent).join("\n").toLowerCase();

// tally has each cause at the top, with its links and the ID of the workload that each leads to.
const tally = [...document.querySelectorAll(".causes > li")].map((item) => ({
  item,
  who: item.querySelector(".who").textContent,
  links: [...item.querySelectorAll(".stopped a")].map((link) => ({ link, id: link.getAttribute("href").slice(1) })),
}));

// readCards returns what each workload is found by, in lower case.
function readCards() {
  const reasons = new Map(subjects.map((subject) => [subject.id, []]));
  for (const { item, links } of tally) {
    for (const { id } of links) reasons.get(id)?.push(item.querySelector(".reason"), ...item.closest(".family").querySelectorAll(".heading"));
  }
  return subjects.map((subject) => {
    const cause = textOf([...reasons.get(subject.id), ...subject.querySelectorAll(".gist, .why li")]);
    const told = textOf(subject.querySelectorAll("h2, .findings, .message"));
    const { namespace, name, terms, nodes } = subject.dataset;
    return { subject, ns: namespace.toLowerCase(), name: name.toLowerCase(), cause, nodes: atob(nodes), any: `${terms.toLowerCase()}\n${cause}\n${told}` };
  });
}

const cards = finder ? readCards() : [];

// A whole name means that name alone, so that ns:shop leaves out shop-test. Any other word may be a part of a name.
function nameTest(names, word) {
  return names.includes(word) ? (name) => name === word : (name) => name.includes(word);
}

const lowerNodeNames = nodeNames.map((name) => name.toLowerCase());

function byName(field, word) {
  const test = nameTest(cards.map((card) => card[field]), word);
  return (card) => test(card[field]);
}

function byNode(word) {
  const test = nameTest(lowerNodeNames, word);
  const indexes = [...lowerNodeNames.keys()].filter((index) => test(lowerNodeNames[index]));
  return (card) => indexes.some((index) => hasBit(card.nodes, index));
}

// FIELDS turns a word into a test of a card, for each field that can stand before a colon.
const FIELDS = {
  ns: (word) => byName("ns", word),
  name: (word) => byName("name", word),
  cause: (word) => (card) => card.cause.includes(word),
  node: byNode,
};

// readTerm returns a word's test, and the word again as node if it is about nodes.
function readTerm(typed) {
  const [, field, word] = typed.replace(/^namespace:/, "ns:").match(/^(?:(ns|name|cause|node):)?(.*)$/);
  if (word === "") return { test: () => true };
  if (field) return { test: FIELDS[field](word), node: field === "node" ? word : undefined };
  // Most workloads are tried on every node, so a part of a node's name counts only if nothing else has it.
  const inText = (card) => card.any.includes(word);
  if (!lowerNodeNames.includes(word) && cards.some(inText)) return { test: inText, plain: word };
  const onNode = byNode(word);
  return { test: (card) => onNode(card) || inText(card), node: word, plain: word };
}

function narrowTally(shownIDs) {
  for (const { item, who, links } of tally) {
    for (const { link, id } of links) link.hidden = !shownIDs.has(id);
    const names = links.filter(({ link }) => !link.hidden).map(({ link }) => link.textContent);
    const whole = names.length === links.length;
    item.hidden = names.length === 0;
    item.querySelector(".tally").textContent = whole ? number(names.length) : `${number(names.length)} of ${number(links.length)}`;
    item.querySelector(".who").textContent = whole ? who : names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");
  }
  for (const family of document.querySelectorAll(".family")) {
    const shown = new Set([...family.querySelectorAll(".stopped a:not([hidden])")].map((link) => link.hash)).size;
    family.hidden = shown === 0;
    family.querySelector(".total")?.replaceChildren(`${number(shown)} ${shown === 1 ? "workload" : "workloads"}`);
  }
}

// offerFields shows a button for each field that has the last word, if several have it.
function offerFields(words, terms) {
  const word = terms.at(-1)?.plain;
  const others = word ? cards.filter((card) => terms.slice(0, -1).every(({ test }) => test(card))) : [];
  const buttons = Object.entries(word ? FIELDS : {}).flatMap(([field, testOf]) => {
    const found = others.filter(testOf(word)).length;
    const onclick = () => {
      setFilter([...words.slice(0, -1), `${field}:${word}`].join(" "));
      finder.querySelector("input").focus();
    };
    return found > 0 ? [el("button", { onclick }, `${field}:${word} (${number(found)})`)] : [];
  });
  const offer = finder.querySelector(".fields");
  offer.replaceChildren("Narrow to", ...buttons.flatMap((button) => [" ", button]));
  offer.hidden = buttons.length < 2;
  document.getElementById("finder-hint").hidden = !offer.hidden;
}

function applyFilter() {
  const words = wordsOf(finder.querySelector("input").value);
  const terms = words.map(readTerm);
  for (const card of cards) card.subject.hidden = !terms.every(({ test }) => test(card));
  const shown = subjects.filter((subject) => !subject.hidden);
  finder.querySelector("output").value = `${words.length > 0 ? `${number(shown.length)} of ` : ""}${number(subjects.length)} workloads`;
  narrowTally(new Set(shown.map((subject) => subject.id)));
  narrowMatrices(terms.flatMap(({ node }) => node ?? []).join(" "));
  offerFields(words, terms);
}

function setFilter(query) {
  finder.querySelector("input").value = query;
  applyFilter();
}

if (finder) {
  finder.hidden = false;
  finder.oninput = applyFilter;
  applyFilter();
}

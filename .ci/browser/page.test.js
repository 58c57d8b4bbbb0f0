// Drives the HTML report in headless Chromium. It needs podfit and dumpgen on the PATH, and the
// browser's path in $CHROMIUM. With $SCREENSHOTS set to a folder, it saves pictures there.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const fourNodes = fileURLToPath(new URL("../../testdata/four-nodes.yaml", import.meta.url));
const scenario = (path) => fileURLToPath(new URL(`../../explain/testdata/scenarios/${path}`, import.meta.url));
const phone = { width: 390, height: 700 };
const scratch = mkdtempSync(join(tmpdir(), "podfit-page-"));
let browser;

before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
});

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

function run(status, program, ...args) {
  const result = spawnSync(program, args, { maxBuffer: 1 << 30 });
  assert.equal(result.status, status, `${program}: ${result.error ?? result.stderr}`);
  return result.stdout;
}

function save(name, content) {
  const path = join(scratch, name);
  writeFileSync(path, content);
  return path;
}

// open fails the test if the page logs an error, opens a dialog or asks for anything else.
async function open(t, name, ...args) {
  const command = args[0] === "plan" ? args : ["explain", ...args];
  const url = pathToFileURL(save(`${name}.html`, run(1, "podfit", ...command, "-o", "html"))).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on("request", (request) => request.url().split("#")[0] === url || problems.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

async function checkBothThemes(page, name) {
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
  }
  assert.equal(backgrounds.size, 2);
}

const saveObjects = (name, items) => save(`${name}.json`, JSON.stringify({ apiVersion: "v1", kind: "List", items }));

function node(name, { cpu = "4", labels = {}, spec = {} } = {}) {
  return { apiVersion: "v1", kind: "Node", metadata: { name, labels }, spec, status: { allocatable: { cpu, memory: "16Gi", pods: "110" } } };
}

function pod(namespace, name, requests, spec = {}) {
  const containers = [{ name: "main", image: "app", resources: { requests } }];
  return { apiVersion: "v1", kind: "Pod", metadata: { namespace, name }, spec: { containers, ...spec } };
}

const filterOf = (page) => page.getByRole("searchbox", { name: "Filter workloads" });
const shownCards = (page) => page.locator(".subject:visible").evaluateAll((all) => all.map((card) => card.id));
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

// isInView reports whether all of an element is on the screen, with nothing over it.
const isInView = (locator) => locator.evaluate((element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return [[left + 5, top + 5], [right - 5, bottom - 5]].every(([x, y]) => element.contains(document.elementFromPoint(x, y)));
});

async function assertInOrder(scope, ...selectors) {
  const tops = [];
  for (const selector of selectors) tops.push((await scope.locator(selector).first().boundingBox()).y);
  assert.deepEqual(tops, tops.toSorted((a, b) => a - b), selectors.join(", "));
}

const rows = (matrix) => matrix.locator("tbody tr").evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ")));

test("four nodes: the matrix, a cell's evidence and the filter", async (t) => {
  const page = await open(t, "four", "-s", fourNodes);
  assert.deepEqual(await rows(page), ["server1 ✗* ✗ ·", "server2 · ✗* ✗", "server3 · ✗* ✗", "server4 · ✗* ✗"]);

  await page.getByRole("button", { name: "taints rejects server1" }).click();
  assert.match(await page.locator("aside").innerText(), /^taints on server1[^]*TaintToleration[^]*key=value:NoSchedule/);
  await checkBothThemes(page, "four");
  await page.getByRole("button", { name: "volumes rejects server3" }).press("Enter");
  assert.match(await page.locator("aside").innerText(), /^volumes on server3[^]*jenkins-home/);

  await page.getByRole("searchbox").fill("NOSCHEDULE");
  assert.deepEqual(await rows(page), ["server1 ✗* ✗ ·"]);
  await page.getByRole("searchbox").fill("server9");
  assert.match(await page.locator("output").innerText(), /^0 of 4 nodes/);

  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});

test("5,000 nodes fold into a few rows, and each can be found", async (t) => {
  const dump = join(scratch, "large.json");
  run(0, "dumpgen", "-nodes", "5000", "-pods-per-node", "5", "-pending", "24", "-specs", "24", "-o", dump);
  const page = await open(t, "large", "-s", dump, "--no-fixes");
  await page.locator(".subject summary").first().click();
  const matrix = page.locator(".matrix").first();
  assert.equal(await matrix.locator("output").innerText(), "5,000 nodes, 0 fit");
  const folded = (await rows(matrix)).length;
  assert.ok(folded < 40, `${folded} rows`);

  await matrix.locator("td button").first().click();
  await checkBothThemes(page, "large");
  await matrix.getByRole("button", { name: /^\d,\d{3} nodes/ }).first().click();
  assert.equal((await rows(matrix)).length, folded + 51);
  await matrix.getByRole("button", { name: "Show more" }).click();
  const name = await matrix.locator(".member th").nth(99).innerText();
  await matrix.getByRole("searchbox").fill(name);
  assert.equal(await matrix.locator("tbody th").innerText(), name);

  const last = page.locator(".subject").last();
  await page.getByRole("searchbox", { name: "Filter workloads" }).fill(await last.locator("h2").innerText());
  assert.equal(await page.locator(".subject:visible").count(), 1);
  assert.equal(await last.locator("table").count(), 0);
  await last.locator("summary").first().click();
  await last.locator("table").first().waitFor();

  // The last matrix is past the page's limit, and has the evidence of only a few nodes.
  await filterOf(page).fill(name);
  assert.equal((await shownCards(page)).length, await page.locator(".subject").count());
  assert.equal(await last.locator("tbody th").innerText(), name);
  await last.locator("td button").first().click();
  assert.match(await last.locator("aside").innerText(), /leaves out the evidence/);
});

test("a node's name shows all its evidence, and on a phone that opens under its row", async (t) => {
  const page = await open(t, "phone", "-s", fourNodes);
  await page.getByRole("button", { name: "server1", exact: true }).click();
  assert.match(await page.locator("aside").innerText(), /^Everything on server1[^]*TaintToleration[^]*NodeAffinity/);

  await page.setViewportSize({ width: 280, height: 700 });
  await page.locator("aside", { hasText: "Nearest to fitting" }).waitFor();
  const cell = page.getByRole("button", { name: "volumes rejects server3" });
  await cell.click();
  const [pressed, told] = [await cell.boundingBox(), await page.getByRole("status").filter({ hasText: "jenkins-home" }).boundingBox()];
  assert.ok(told.y > pressed.y && told.y - pressed.y < 60, "the evidence is beside the cell");
  assert.ok(await page.locator(".scroller").evaluate((scroller) => (scroller.scrollLeft = 999) && scroller.scrollLeft > 0));
  assert.ok((await page.getByRole("button", { name: "server3", exact: true }).boundingBox()).x > 0, "the name stays in view");
  await checkBothThemes(page, "phone");
});

test("causes lead to workloads, which have an address and can be found", async (t) => {
  const page = await open(t, "causes", "-s", scenario("shared-causes.yaml"));
  assert.deepEqual(await page.locator(".tally").allInnerTexts(), ["4", "2", "2", "3"]);
  const opened = () => page.locator(".subject[open] h2").allInnerTexts();
  await page.locator(".causes summary").first().click();
  await checkBothThemes(page, "causes");
  await page.getByRole("link", { name: "Deployment typo/typo-c" }).click();
  await page.locator(".subject summary", { hasText: "room-b" }).click();
  await page.reload();
  assert.match((await opened()).join(), /^Deployment room\/room-b[^,]*$/);
  await page.goBack();
  await page.locator(".subject[open]", { hasText: "typo/typo-c" }).waitFor();

  const filter = page.getByRole("searchbox", { name: "Filter workloads" });
  const podName = (await page.locator(".subject", { hasText: "room/room-a" }).first().getAttribute("data-terms")).match(/pod\/(\S+)/)[1];
  for (const [query, found] of [["deploy/quota-b", 1], [podName, 1], ["general-1 typo", 4], ["no-such-thing", 0]]) {
    await filter.fill(query);
    assert.equal(await page.locator("#finder output").innerText(), `${found} of 11 workloads`, query);
  }
});

test("the keyboard copies a command", async (t) => {
  const page = await open(t, "copy", "-s", fourNodes);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  for (let presses = 0; presses < 40 && (await focused()) !== "Copy"; presses++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await page.locator(".command").first().innerText());
});

test("the filter comes first, narrows the tally, and tells the fields apart", async (t) => {
  const cluster = saveObjects("fields", [
    ...Array.from({ length: 30 }, (_, i) => node(`worker-${i + 1}`)),
    pod("memory", "api", { cpu: "9" }), pod("memory-test", "api", { cpu: "9" }), pod("shop", "memory", { cpu: "9" }), pod("shop", "cache", { memory: "99Gi" }),
  ]);
  const page = await open(t, "fields", "-s", cluster, "--no-fixes");
  await page.keyboard.press("Tab");
  assert.ok(await filterOf(page).evaluate((input) => input === document.activeElement));
  const cache = page.locator(".subject[data-name=cache]");
  assert.match(await cache.innerText(), /99Gi/, "a closed card shows its cause");

  const tally = () => page.locator(".tally:visible").allInnerTexts();
  for (const [query, cards, counts] of [
    ["ns:memory", ["memory/pod/api"], ["1 of 3"]],
    ["namespace:mem", ["memory/pod/api", "memory-test/pod/api"], ["2 of 3"]],
    ["name:memory", ["shop/pod/memory"], ["1 of 3"]],
    ["cause:memory", ["shop/pod/cache"], ["1"]],
    ["ns:shop cause:cpu", ["shop/pod/memory"], ["1 of 3"]],
    ["node:worker-31", [], []],
    ["memory", ["memory/pod/api", "memory-test/pod/api", "shop/pod/cache", "shop/pod/memory"], ["3", "1"]],
  ]) {
    await filterOf(page).fill(query);
    assert.deepEqual([await shownCards(page), await tally()], [cards, counts], query);
  }
  assert.deepEqual(await page.locator(".fields button").allInnerTexts(), ["ns:memory (1)", "name:memory (1)", "cause:memory (1)"]);
  await checkBothThemes(page, "fields");
  await page.getByRole("button", { name: "name:memory" }).click();
  assert.equal(await filterOf(page).inputValue(), "name:memory");
  assert.equal(await page.locator(".who:visible").innerText(), "Pod shop/memory");

  await filterOf(page).fill("");
  await cache.locator("summary").first().click();
  await cache.locator("table").waitFor();
  assert.doesNotMatch(await cache.innerText(), /worker-3\b/, "the node is folded");
  await filterOf(page).fill("worker-3");
  assert.equal((await shownCards(page)).length, 4);
  assert.deepEqual(await rows(cache), ["worker-3 ✗*"]);
});

test("an address opens its workload however it spells a slash, and so does a link that is clicked again", async (t) => {
  const page = await open(t, "links", "-s", scenario("shared-causes.yaml"));
  const [address, card] = [page.url(), page.locator('[id="typo/deployment/typo-c"]')];
  const isOpen = () => card.evaluate((details) => details.open);
  for (const [hash, opens] of [["typo/deployment/typo-c", true], ["typo%2fdeployment%2Ftypo-c", true], ["%zz", false]]) {
    await page.goto(`${address}#${hash}`);
    await page.reload();
    assert.equal(await isOpen(), opens, hash);
  }
  await page.locator(".causes summary").first().click();
  for (const link of [page.getByRole("link", { name: "Deployment typo/typo-c" }), card.locator(".link")].flatMap((one) => [one, one])) {
    await link.click();
    await card.locator("table").waitFor();
    assert.equal(new URL(page.url()).hash, "#typo/deployment/typo-c");
    assert.ok(await isInView(card.locator("summary").first()));
    await card.locator("h2").click();
    assert.equal(await isOpen(), false);
  }
});

test("the nearest node leads, and a phone shows the column that rejects it and a tapped cell's evidence", async (t) => {
  const labels = { disk: "ssd" };
  const far = { cpu: "1", spec: { unschedulable: true, taints: [{ key: "team", value: "data", effect: "NoSchedule" }] } };
  const cluster = saveObjects("wide", [
    ...Array.from({ length: 9 }, (_, i) => node(`far-${i}`, far)), node("near", { labels }),
    pod("shop", "web", { cpu: "2", memory: "20Gi" }, { nodeSelector: labels }),
  ]);
  const page = await open(t, "wide", "-s", cluster);
  assert.match(await page.locator("aside").innerText(), /^Nearest to fitting: near\s+memory\s[^]*Why not the other nodes\s+cordon/);
  assert.deepEqual((await rows(page))[0], "near · · · · ✗*");

  await page.setViewportSize(phone);
  await page.reload();
  await page.locator("table").evaluate((table) => table.scrollIntoView());
  assert.ok(await page.locator(".scroller").evaluate((scroller) => scroller.scrollWidth > scroller.clientWidth), "not every column fits");
  assert.ok(await isInView(page.getByRole("button", { name: "memory rejects near" })));
  const cell = page.getByRole("button", { name: "cpu rejects far-8" });
  await cell.evaluate((button) => button.scrollIntoView({ block: "end" }));
  await cell.click();
  assert.ok(await isInView(cell), "the cell");
  assert.ok(await isInView(page.locator(".inline div")), "its evidence");
  await checkBothThemes(page, "wide");
});

test("an open card has the cause and the first fix, then the message and the matrix, then other fixes", async (t) => {
  const page = await open(t, "order", "-s", fourNodes);
  await assertInOrder(page, ".why", ".fix", ".message", ".matrix", ".others", ".others ~ .fix");
  assert.ok(await isInView(page.locator(".fix").first()));
});

test("a fix says first that data is lost, and all its commands can be copied at once", async (t) => {
  const folder = scenario("sts-two-volumes-two-zones");
  const page = await open(t, "loss", "-s", join(folder, "cluster.yaml"), "-f", join(folder, "workload.yaml"));
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const fix = page.locator(".fix:has(.loss)").first();
  await assertInOrder(fix, "h3", ".loss", ".lead", ".command");
  const commands = await fix.locator(".command").allTextContents();
  await fix.getByRole("button", { name: `Copy all ${commands.length} commands` }).click();
  await fix.getByRole("button", { name: "Copied" }).waitFor();
  assert.deepEqual((await clipboard(page)).split(" &&\n"), commands);
  await checkBothThemes(page, "loss");
});

test("commands with a step by hand between them are copied as comments", async (t) => {
  const folder = join(scenario(".."), "../../testdata/field/reading/toleration-differs-from-itself");
  const page = await open(t, "by-hand", "-s", join(folder, "cluster.yaml"), "-f", join(folder, "workload.yaml"));
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const fix = page.locator(".fix").first();
  await fix.getByRole("button", { name: "Copy all steps" }).click();
  await fix.getByRole("button", { name: "Copied" }).waitFor();
  assert.match(await clipboard(page), /^(# .*\n)+# .*--cascade=orphan\n# Apply the changed manifest.*(\n# .*)+$/);
  await checkBothThemes(page, "by-hand");
});

test("the tally counts the workloads of one event together, and the filter narrows that", async (t) => {
  const page = await open(t, "zone", "-s", scenario("zone-down.yaml"));
  const labels = "No usable node has the labels that are selected: 1 workload";
  assert.deepEqual(await page.locator(".family h2:visible").allInnerTexts(), ["Zone c is down: 3 workloads", "Nodes are not ready, or are going away: 1 workload", labels]);
  await checkBothThemes(page, "zone");
  await page.getByLabel("Filter workloads").fill("name:batch");
  assert.deepEqual(await page.locator(".family h2:visible").allInnerTexts(), ["Zone c is down: 1 workload"]);
  await page.getByLabel("Filter workloads").fill("name:unrelated");
  assert.deepEqual(await page.locator(".family h2:visible").allInnerTexts(), [labels]);
});

test("an edit is copied with its place, also where the browser offers no clipboard", async (t) => {
  const manifests = saveObjects("edits", ["web", "cart"].map((name) => pod("default", name, { cpu: "1" }, { nodeSelector: { disk: "sdd" } })));
  const page = await open(t, "edits", "-s", saveObjects("ssd", [node("worker", { labels: { disk: "ssd" } })]), "-f", manifests);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const fix = page.locator(".fix").first();
  await fix.getByRole("button", { name: "Copy", exact: true }).first().click();
  await fix.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await clipboard(page), `${await fix.locator(".place").first().innerText()}\n${await fix.locator(".edit").first().innerText()}`);

  await page.evaluate(() => (navigator.clipboard.writeText = undefined));
  await fix.getByRole("button", { name: "Copy all 2 edits" }).click();
  assert.match(await clipboard(page), /^.*Pod web.*\n.*ssd.*\n\n.*Pod cart.*\n.*ssd.*$/);
});

test("a pasted message has a table of unnamed nodes", async (t) => {
  const message = "0/5 nodes are available: 2 node(s) had untolerated taint {team: data}, 3 Insufficient cpu.";
  const page = await open(t, "pasted", "-s", save("pasted.txt", message));
  assert.deepEqual(await page.locator("thead th").allInnerTexts(), ["nodes", "taints", "cpu"]);
  assert.deepEqual(await rows(page), ["3 nodes · ✗*", "2 nodes ✗* ?"]);
  await checkBothThemes(page, "pasted");
});

test("names and labels stay text", async (t) => {
  const markup = `</script><img src=x onerror=alert(1)><!--"'&amp;`;
  const stored = { uid: "1", resourceVersion: "1", creationTimestamp: "2026-01-01T00:00:00Z" };
  const items = [
    {
      apiVersion: "v1", kind: "Node", metadata: { ...stored, name: `node${markup}`, labels: { disk: markup } },
      spec: { taints: [{ key: markup, effect: "NoSchedule" }] }, status: { allocatable: { pods: "9" } },
    },
    {
      apiVersion: "v1", kind: "Pod", metadata: { ...stored, name: `pod${markup}`, namespace: "default" },
      spec: { schedulerName: "default-scheduler", nodeSelector: { disk: "ssd" }, containers: [{ name: "main", image: "app" }] },
    },
  ];
  const page = await open(t, "markup", "-s", saveObjects("markup", items));
  await page.locator("td button").first().click();
  for (const part of ["h2", "tbody th", "aside li"]) assert.ok((await page.locator(part).innerText()).includes(markup), part);
  assert.equal(await page.locator("img").count(), 0);

  items.push({ ...items[1], metadata: { ...items[1].metadata, uid: "2", name: `other${markup}%` } });
  const several = await open(t, "markups", "-s", saveObjects("markups", items));
  await filterOf(several).fill("name:other</script><img");
  assert.ok((await several.locator(".who:visible").innerText()).includes(markup));
  await several.locator(".stopped a:visible").click();
  await several.locator(".subject[open] table").waitFor();
  await filterOf(several).fill("</script><img");
  assert.ok((await several.locator(".fields").innerText()).includes("node:</script><img (2)"));
  assert.equal(await several.locator("img").count(), 0);
});

test("a plan draws the nodes by zone, and marks the steps that fail", async (t) => {
  const cluster = fileURLToPath(new URL("../../testdata/field/plan/outages-one-node-has-the-only-ssd/cluster.yaml", import.meta.url));
  const page = await open(t, "plan", "plan", "outages", "-s", cluster);
  assert.deepEqual(await page.locator(".zone h2").allTextContents(), ["Zone north", "Zone south"]);
  assert.deepEqual(await page.locator(".zone.fails h2, .tile.fails b").allTextContents(), ["Zone north", "ash"]);
  assert.ok((await page.locator(".tile.fails meter").first().evaluate((meter) => meter.value)) > 0);
  assert.deepEqual(await page.locator(".steps .fails .targets").allInnerTexts(), ["ash, zone north"]);
  await assertInOrder(page, ".steps", ".zones");
  await checkBothThemes(page, "plan");
  await page.setViewportSize({ width: 360, height: 700 });
  await checkBothThemes(page, "plan-phone");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

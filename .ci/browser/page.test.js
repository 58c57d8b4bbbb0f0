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
const sharedCauses = fileURLToPath(new URL("../../explain/testdata/scenarios/shared-causes.yaml", import.meta.url));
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
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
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
  run(0, "dumpgen", "-nodes", "5000", "-pods-per-node", "5", "-pending", "6", "-specs", "6", "-o", dump);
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
});

test("a node's name shows all its evidence, and on a phone that opens under its row", async (t) => {
  const page = await open(t, "phone", "-s", fourNodes);
  await page.getByRole("button", { name: "server1", exact: true }).click();
  assert.match(await page.locator("aside").innerText(), /^Everything on server1[^]*TaintToleration[^]*NodeAffinity/);

  await page.setViewportSize({ width: 280, height: 700 });
  const cell = page.getByRole("button", { name: "volumes rejects server3" });
  await cell.click();
  const [pressed, told] = [await cell.boundingBox(), await page.getByRole("status").filter({ hasText: "jenkins-home" }).boundingBox()];
  assert.ok(told.y > pressed.y && told.y - pressed.y < 60, "the evidence is beside the cell");
  assert.ok(await page.locator(".scroller").evaluate((scroller) => (scroller.scrollLeft = 999) && scroller.scrollLeft > 0));
  assert.ok((await page.getByRole("button", { name: "server3", exact: true }).boundingBox()).x > 0, "the name stays in view");
  await checkBothThemes(page, "phone");
});

test("causes lead to workloads, which have an address and can be found", async (t) => {
  const page = await open(t, "causes", "-s", sharedCauses);
  assert.deepEqual(await page.locator(".tally").allInnerTexts(), ["4", "3", "2", "2"]);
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
  const pod = (await page.locator(".subject", { hasText: "room/room-a" }).first().getAttribute("data-terms")).match(/pod\/(\S+)/)[1];
  for (const [query, found] of [["deploy/quota-b", 1], [pod, 1], ["general-1 typo", 4], ["no-such-thing", 0]]) {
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
  const page = await open(t, "markup", "-s", save("markup.json", JSON.stringify({ apiVersion: "v1", kind: "List", items })));
  await page.locator("td button").first().click();
  for (const part of ["h2", "tbody th", "aside li"]) assert.ok((await page.locator(part).innerText()).includes(markup), part);
  assert.equal(await page.locator("img").count(), 0);
});

test("a plan draws the nodes by zone, and marks the steps that fail", async (t) => {
  const cluster = fileURLToPath(new URL("../../testdata/field/plan/outages-one-node-has-the-only-ssd/cluster.yaml", import.meta.url));
  const page = await open(t, "plan", "plan", "outages", "-s", cluster);
  assert.deepEqual(await page.locator(".zone h2").allTextContents(), ["Zone north", "Zone south"]);
  assert.deepEqual(await page.locator(".zone.fails h2, .tile.fails b").allTextContents(), ["Zone north", "ash"]);
  assert.ok((await page.locator(".tile.fails meter").first().evaluate((meter) => meter.value)) > 0);
  await checkBothThemes(page, "plan");
  await page.setViewportSize({ width: 360, height: 700 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

// Makes docs/page.png, the picture of the page in the README. It needs Go, Node 20.15 or later, Chromium and `npm ci --prefix .ci/browser`.
// Usage: [CHROMIUM=PATH] node .ci/browser/picture.js
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { crc32, deflateSync } from "node:zlib";
import { chromium } from "playwright-core";

// pixelsOf runs in the browser, and returns each pixel of a PNG as 0xRRGGBB.
async function pixelsOf(base64) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const bytes = new DataView(context.getImageData(0, 0, image.width, image.height).data.buffer);
  return JSON.stringify(Array.from({ length: image.width * image.height }, (_, i) => bytes.getUint32(4 * i) >>> 8));
}

const channels = (colour) => [colour >> 16, (colour >> 8) & 255, colour & 255];
const distance = (a, b) => Math.hypot(...channels(a).map((value, i) => value - channels(b)[i]));
const uint32 = (value) => Buffer.from([value >>> 24, value >>> 16, value >>> 8, value]);

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

// indexedPNG keeps the 256 commonest colours, which makes the file less than half as large.
function indexedPNG(pixels, width, height) {
  const uses = new Map();
  for (const colour of pixels) uses.set(colour, (uses.get(colour) ?? 0) + 1);
  const palette = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a)).slice(0, 256);
  const nearest = (colour) => palette.reduce((best, other, i) => (distance(colour, other) < distance(colour, palette[best]) ? i : best), 0);
  const indexes = new Map([...uses.keys()].map((colour) => [colour, nearest(colour)]));
  // Each row begins with a zero, which means that it is not filtered.
  const rows = Buffer.alloc((width + 1) * height);
  pixels.forEach((colour, i) => (rows[i + Math.floor(i / width) + 1] = indexes.get(colour)));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"), chunk("IHDR", Buffer.concat([uint32(width), uint32(height), Buffer.from([8, 3, 0, 0, 0])])),
    chunk("PLTE", Buffer.from(palette.flatMap(channels))), chunk("IDAT", deflateSync(rows, { level: 9 })), chunk("IEND", Buffer.alloc(0)),
  ]);
}

const root = fileURLToPath(new URL("../..", import.meta.url));
const report = spawnSync("go", ["run", "./cmd/podfit", "explain", "-s", "testdata/four-nodes.yaml", "-o", "html"], { cwd: root, encoding: "utf8" });
assert.match(report.stdout ?? "", /^<!doctype html>/, `${report.error ?? report.stderr}`);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--disable-gpu", "--disable-lcd-text"] });
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, colorScheme: "light", offline: true });
  await page.setContent(report.stdout);
  // The picture ends below the matrix.
  const matrix = await page.locator(".matrix").first().boundingBox();
  const [width, height] = [page.viewportSize().width, Math.ceil(matrix.y + matrix.height) + 14];
  const shot = await page.screenshot({ fullPage: true, clip: { x: 0, y: 0, width, height } });
  const picture = indexedPNG(JSON.parse(await page.evaluate(pixelsOf, shot.toString("base64"))), width, height);
  assert.ok(picture.length < 150_000, `the picture has ${picture.length} bytes`);
  writeFileSync(join(root, "docs/page.png"), picture);
} finally {
  await browser.close();
}

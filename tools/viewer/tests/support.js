// Helpers for the tests, which run the `sinew` on the PATH.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { launch } from "../browser.js";

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */

/** x = 1 + cos(2t)/2, since k/m is 4. */
export const OSCILLATOR = `params: {k: 4}
run: {dt: 0.01, end: 1000}
modules:
  wall: {type: Body}
  mass: {type: Body, m: 1, s: 1.5}
  spring: {type: Spring, b0: wall, b1: mass, k: k, l0: 1}
  log: {type: Tracker, track: [mass.s, mass.v]}
`;

/** @type {(got: number, expected: number, tolerance: number) => void} */
export const near = (got, expected, tolerance) =>
  assert.ok(Math.abs(got - expected) <= tolerance, `${got} is not within ${tolerance} of ${expected}`);

/** A folder that holds model.yaml, and goes when the test ends. @param {Test} test @param {string} model */
export function folderWith(test, model) {
  const folder = mkdtempSync(join(tmpdir(), "sinew-"));
  test.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "model.yaml"), model);
  return folder;
}

/** Returns the standard error. @param {string} folder @param {number} status @param {string[]} words */
export function sinew(folder, status, ...words) {
  const env = { ...process.env, XDG_CACHE_HOME: folder };
  const result = spawnSync("sinew", words, { cwd: folder, encoding: "utf8", env });
  assert.equal(result.status, status, result.stderr);
  return result.stderr;
}

/** The data in a page's file. @param {string} path */
export function dataOf(path) {
  const text = /type="application\/json">([^<]*)/.exec(readFileSync(path, "utf8"))?.[1] ?? "";
  /** @type {unknown} */
  const data = JSON.parse(text);
  return /** @type {import("../page/data").FileData} */ (data);
}

/** The rows of a CSV file, without its header. @param {string} path */
export const rowsIn = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(",").map(Number));

/** Starts `sinew view`, and returns its address. @param {Test} test @param {string} folder @param {string[]} words */
export async function serve(test, folder, ...words) {
  const env = { ...process.env, XDG_CACHE_HOME: folder };
  const server = spawn("sinew", ["view", "model.yaml", ...words], { cwd: folder, env });
  test.after(() => server.kill());
  return new URL(/http\S+/.exec(String(await once(server.stdout, "data")))?.[0] ?? "");
}

/** @type {ReturnType<typeof launch> | undefined} */
let browser;
after(async () => (await browser)?.close());

/**
 * Opens a page for `use`. Any console error but of a request that the test broke, and any request to another place,
 * fails the test.
 * @param {string} address @param {(page: Page) => Promise<void>} use
 */
export async function visit(address, use) {
  const page = await (await (browser ??= launch())).newPage({ viewport: { width: 1100, height: 640 } });
  const own = address.startsWith("file:") ? "file:" : `${new URL(address).origin}/`;
  /** @type {string[]} */
  const faults = [];
  page.on(
    "console",
    (message) => message.type() === "error" && !/ERR_FAILED/.test(message.text()) && faults.push(message.text()),
  );
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("request", (request) => request.url().startsWith(own) || faults.push(request.url()));
  try {
    await page.goto(address);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

/** Waits until `read` gives what `holds` accepts. @template T @param {() => Promise<T>} read @param {(value: T) => boolean} holds */
export async function until(read, holds) {
  for (let tries = 0; ; tries++) {
    const value = await read();
    if (holds(value)) return value;
    assert.ok(tries < 600, `it stayed at ${JSON.stringify(value)}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** @type {(page: Page, name: string) => Promise<void>} */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();

/** Playwright hears of no download in Firefox. @type {(page: Page, name: string) => Promise<Buffer>} */
async function offered(page, name) {
  const caught = await page.evaluateHandle(() => ({
    blob: /** @type {Promise<Blob>} */ (
      new Promise((resolve) => (URL.createObjectURL = (blob) => (resolve(/** @type {Blob} */ (blob)), "#")))
    ),
  }));
  await page.evaluate(() => (HTMLAnchorElement.prototype.click = () => undefined));
  await press(page, name);
  return Buffer.from(
    await caught
      .evaluate(async ({ blob }) => new Uint8Array(await (await blob).arrayBuffer()).join())
      .then((text) => text.split(",").map(Number)),
  );
}

/** @type {(page: Page, name: string) => Promise<Buffer>} */
export async function downloaded(page, name) {
  if (process.env.FIREFOX) return offered(page, name);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return readFileSync(await download.path());
}

/** @type {(page: Page) => Promise<number>} */
export const timeOf = async (page) => parseFloat((await page.locator("#time").textContent()) ?? "");

/** A variable of the chosen thing. @type {(page: Page, name: string) => Promise<number>} */
export const variable = async (page, name) =>
  parseFloat((await page.locator(`#inspector th:text-is("${name}") + td`).textContent()) ?? "");

/** Where on the screen the moving body is, by its colour. @param {Page} page */
export async function findBody(page) {
  const find = () => {
    const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("scene"));
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    let [x, y, count] = [0, 0, 0];
    for (let k = 0; k < pixels.length; k += 4)
      if (pixels[k] === 0xf0 && pixels[k + 1] === 0xb4 && pixels[k + 2] === 0x29)
        [x, y, count] = [x + ((k / 4) % canvas.width), y + Math.floor(k / 4 / canvas.width), count + 1];
    const { left, top } = canvas.getBoundingClientRect();
    return { x: left + x / count, y: top + y / count, count };
  };
  await page.waitForSelector("#scene");
  return until(
    () => page.evaluate(find),
    ({ count }) => count > 0,
  );
}

/** @param {Page} page */
export async function chooseBody(page) {
  const { x, y } = await findBody(page);
  await page.mouse.click(x, y);
}

// The replay of every example: the page's own code for frames, and then the page itself.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { dataOf, folderWith, near, OSCILLATOR, rowsIn, sinew, visit } from "./support.js";

/** @type {(path: string) => string} */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

const stdin = { contents: 'export * from "./film"; export * from "./world";', resolveDir: beside("../page") };
const [bundle] = buildSync({ stdin, bundle: true, format: "esm", write: false }).outputFiles;
/** @type {unknown} */
const code = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);
const { Film, World, nameOf } = /** @type {typeof import("../page/film") & typeof import("../page/world")} */ (code);

/** @param {string} folder */
function filmIn(folder) {
  const { scene, frames = "" } = dataOf(join(folder, "page.html"));
  assert.ok(scene);
  const world = new World(scene);
  return { world, frames, film: new Film(world, frames) };
}

/** As the player does, in ticks that fall between the frames. @param {import("../page/film").Film} film */
function playToEnd(film) {
  const [first, last] = [film.times[0], film.times[film.times.length - 1]];
  for (let tick = 0; tick < 97; tick++) film.blend(first + ((last - first) * tick) / 97);
  film.blend(last);
}

/** @param {import("../page/world").World} world */
const positionsIn = (world) =>
  world.bodies.flatMap((mark) => Array.from({ length: mark.kind.rows }, (_, row) => world.vector(mark.at, row)).flat());

/**
 * At its end: the scene has things in it, the first legend reads the file's last row, and the diagram has modules.
 * @param {import("playwright-core").Page} page @param {string} folder
 */
async function checkPage(page, folder) {
  await page.goto(`${pathToFileURL(join(folder, "page.html")).href}#t=1e300`);
  const seen = await page.evaluate(async () => {
    while (!document.querySelector(".legend output")?.textContent) await new Promise(requestAnimationFrame);
    const canvas = document.querySelector("canvas#scene");
    const pen = canvas instanceof HTMLCanvasElement ? canvas.getContext("2d") : null;
    const pixels = pen?.getImageData(0, 60, pen.canvas.width, pen.canvas.height - 60).data;
    const drawn = pixels?.some((red, k) => k % 4 === 0 && Math.abs(red - pixels[k + 2]) > 60);
    const values = [...document.querySelectorAll("figure:first-child .legend span")].map(({ childNodes }) =>
      [...childNodes].map(({ textContent }) => String(textContent)),
    );
    document.querySelector("header button")?.dispatchEvent(new Event("click"));
    return { drawn, values, modules: document.querySelectorAll(".vertex").length };
  });
  const [table] = dataOf(join(folder, "page.html")).tables;
  assert.ok(seen.drawn !== false && seen.modules > 0);
  const file = join(folder, `${table.name}.csv`);
  const last = existsSync(file) && table.precision === 8 ? rowsIn(file).at(-1) : undefined;
  for (const [, label, value] of last ? seen.values : [])
    assert.equal(Number(value), Number(last?.[table.labels.indexOf(label)].toPrecision(6)) + 0, label);
}

const models = beside("../../../models");
const examples = readdirSync(models).filter((name) => name.endsWith(".yaml"));
const top = mkdtempSync(join(tmpdir(), "sinew-"));
after(() => rmSync(top, { recursive: true }));
for (const name of examples)
  test(`${name} plays to its end, and again`, () => {
    const folder = join(top, name);
    mkdirSync(folder);
    sinew(folder, 0, "run", join(models, name), "--html", "page.html");
    const { world, film } = filmIn(folder);
    assert.ok(
      film.times.every((time, index) => index === 0 || time > film.times[index - 1]),
      "no frame repeats",
    );
    film.load(0);
    const values = world.values.slice();
    playToEnd(film);
    const end = positionsIn(world);
    assert.ok(end.every(Number.isFinite));
    film.blend(film.times[0]);
    assert.deepEqual(world.values, values);
    if (end.length === 0) return;

    // The last body's place, from a run that nobody watched.
    const mark = world.bodies.findLast(({ kind, at }) => kind.rows > 0 && !at.targets);
    assert.ok(mark);
    const row = mark.kind.rows - 1;
    const path = `${nameOf({ kind: mark.kind, row })}.${mark.at.column.name}`;
    sinew(folder, 0, "sweep", join(models, name), "--vary", "run.start=[0]", "--measure", path);
    const measured = readFileSync(join(folder, "sweep.csv"), "utf8").split("\n")[1].split(",").slice(2, -1);
    const rounding = mark.at.column.precision === 8 ? 1e-12 : 2 ** -15;
    film.blend(film.times[film.times.length - 1]);
    assert.equal(measured.length, mark.at.column.width);
    for (const [axis, text] of measured.entries())
      near(world.number(mark.at, row, axis), Number(text), rounding * Math.max(...end.map(Math.abs)));
  });

// One tab serves them all, since a new one costs more than a page does.
test("every example's page shows its end", { timeout: 300_000 }, async (t) => {
  await visit(pathToFileURL(join(top, examples[examples.length - 1], "page.html")).href + "#t=0", async (page) => {
    await page.setViewportSize({ width: 400, height: 400 });
    for (const name of examples) await t.test(name, () => checkPage(page, join(top, name)));
  });
});

test("a blend lies on the motion, and outlives a repeated frame and an infinite constant", (t) => {
  const folder = folderWith(t, OSCILLATOR);
  sinew(folder, 0, "run", "model.yaml", "--set", "run.end=2", "--html", "page.html");
  const { world, frames } = filmIn(folder);
  const bytes = Buffer.from(frames, "base64");
  const film = new Film(world, Buffer.concat([bytes, bytes.subarray(-world.scene.frameSize)]).toString("base64"));
  const constant = [...world.kinds.values()].flatMap(({ columns }) => columns).find(({ name }) => name === "k");
  assert.ok(constant?.constants.length);
  world.values[constant.first] = Infinity;
  playToEnd(film);
  for (const time of [2, 0, 0.995, 1.999]) {
    film.blend(time);
    near(Math.max(...positionsIn(world)), 1 + Math.cos(2 * time) / 2, 3e-5);
  }
  assert.equal(world.values[constant.first], Infinity);
});

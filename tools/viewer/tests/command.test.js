// The files and the server, without a browser.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { dataOf, folderWith, near, OSCILLATOR, rowsIn, serve, sinew } from "./support.js";

/** @param {import("../page/data").TableData} table @param {number} column */
function columnOf({ data, rows }, column) {
  return new Float64Array(Uint8Array.from(Buffer.from(data, "base64")).buffer, 8 * rows * column, rows);
}

test("a page never changes the results", (t) => {
  const bouncing = `${OSCILLATOR}  bounce: {type: Event, when: mass.s < 0.8, set: {mass.v: -mass.v}}\n`;
  const folder = folderWith(t, bouncing.replace("Tracker,", "Tracker, every: 0.037,"));
  for (const integrator of ["rk4", "verlet", "abm4", "dopri5", "dop853", "auto"]) {
    const run = ["run", "model.yaml", "--set", `run.integrator=${integrator}`, "--set", "run.end=9"];
    sinew(folder, 0, ...run, "--out", "plain");
    sinew(folder, 0, ...run, "--html", "page.html");
    assert.deepEqual(readFileSync(join(folder, "log.csv")), readFileSync(join(folder, "plain/log.csv")), integrator);
  }
});

test("thinning keeps a peak of one row", (t) => {
  const spikes = "{up: 7*(abs(t - 123.45) < 0.001) + sin(t)}, {down: -3*(abs(t - 876.54) < 0.001)}";
  const folder = folderWith(t, OSCILLATOR.replace("mass.s, mass.v", spikes));
  sinew(folder, 0, "run", "model.yaml", "--html", "page.html");
  const [table] = dataOf(join(folder, "page.html")).tables;
  assert.equal(table.seen, 100001);
  assert.ok(table.rows <= 20000);
  near(Math.max(...columnOf(table, 1)), 7 + Math.sin(123.45), 1e-9);
  assert.equal(Math.min(...columnOf(table, 2)), -3);
  assert.deepEqual([columnOf(table, 0)[0], columnOf(table, 0).at(-1)], [0, 1000]);
});

test("thinning keeps whole rows, and says when there are too many peaks", (t) => {
  const folder = folderWith(t, OSCILLATOR.replace("mass.s, mass.v", "mass.s, {u: sin(7*t)*t}, {w: sqrt(sin(t))}"));
  sinew(folder, 0, "run", "model.yaml", "--html", "page.html");
  const [table] = dataOf(join(folder, "page.html")).tables;
  const rows = rowsIn(join(folder, "log.csv"));
  const columns = table.labels.map((_, k) => columnOf(table, k));
  columns[0].forEach((time, row) =>
    assert.deepEqual(
      columns.map((column) => column[row]),
      rows[Math.round(time * 100)],
    ),
  );
  const peaks = columns.map((column) => Math.max(...column.filter(Number.isFinite)));
  assert.ok(rows.every((row) => !row.some((number, k) => number > peaks[k])));
  assert.equal(table.lacksPeaks, false);

  const wide = "run: {dt: 2, end: 2000}\nmodules:\n  e: {type: Equations, count: 2000, vars: {y: -(t - i)^2}}\n";
  writeFileSync(join(folder, "model.yaml"), `${wide}  log: {type: Tracker, track: ["e[*].y"]}`);
  sinew(folder, 0, "run", "model.yaml", "--html", "page.html");
  assert.equal(dataOf(join(folder, "page.html")).tables[0].lacksPeaks, true);
});

test("a page replaces no input and no other output", (t) => {
  const folder = folderWith(t, OSCILLATOR);
  for (const name of ["model.yaml", "./log.csv", "saved", "."])
    assert.match(sinew(folder, 2, "run", "model.yaml", "--save", "saved", "--html", name), /cannot save to/);
  assert.deepEqual(readdirSync(folder), ["model.yaml"]);
  assert.equal(readFileSync(join(folder, "model.yaml"), "utf8"), OSCILLATOR);
});

test("failed, stopped and resumed runs have pages", (t) => {
  const model = "run: {dt: 0.01, end: 1e6}\nmodules:\n  e: {type: Equations, states: {x: 1}, der: {x: x^2}}\n";
  const failing = folderWith(t, model);
  sinew(failing, 1, "run", "model.yaml", "--html", "page.html");
  assert.match(dataOf(join(failing, "page.html")).error ?? "", /e\.x/);

  const folder = folderWith(t, `${OSCILLATOR}  halt: {type: Event, at: 2.005, stop: true}\n`);
  sinew(folder, 0, "run", "model.yaml", "--set", "run.end=1", "--save", "saved");
  sinew(folder, 0, "run", "model.yaml", "--resume", "saved", "--html", "page.html");
  const { frames = "", scene } = dataOf(join(folder, "page.html"));
  const bytes = Buffer.from(frames, "base64");
  assert.deepEqual([bytes.readDoubleLE(0), bytes.readDoubleLE(bytes.length - Number(scene?.frameSize))], [1, 2.005]);
});

test("a large cloth's page is under 25 MB, even with every body tracked", (t) => {
  const folder = folderWith(
    t,
    `dimensions: 3
run: {dt: 1e-3, end: 0.24}
modules:
  gravity: {type: Gravity}
  cloth: {type: Grid, rows: 128, cols: 129, spacing: 0.1, diagonals: true, pin: row == 0, body: {m: 0.1}, spring: {k: 500}}
  all: {type: Tracker, every: 0.007, track: ["cloth.body[*].s"]}
`,
  );
  sinew(folder, 0, "run", "model.yaml", "--html", "page.html");
  assert.ok(statSync(join(folder, "page.html")).size < 25e6);
});

/** @type {(address: URL, path: string, options?: import("node:http").RequestOptions, body?: string) => Promise<number | undefined>} */
const statusOf = (address, path, options = {}, body) =>
  new Promise((resolve, reject) => {
    const asking = request(address, { ...options, path, agent: false }, (answer) =>
      resolve(answer.resume().statusCode),
    );
    asking.on("error", reject).end(body);
  });

test("the server answers only its own page", async (t) => {
  const folder = folderWith(t, OSCILLATOR);
  const [address, other] = [await serve(t, folder), await serve(t, folder)];
  const { search } = address;
  assert.match(search, /^\?token=[0-9a-f]{32}$/);
  assert.notEqual(search, other.search);
  const port = Number(address.port).toString(16).toUpperCase().padStart(4, "0");
  assert.match(
    readFileSync("/proc/net/tcp", "utf8"),
    new RegExp(` 0100007F:${port} 0+:0+ 0A`),
    "it listens on loopback",
  );

  assert.equal(await statusOf(address, `/${search}`), 200);
  assert.equal(
    await statusOf(address, `/pause${search}`, { method: "POST", headers: { origin: address.origin } }),
    200,
  );
  for (const path of ["/", "/state", `/${other.search}`, `/${search.slice(0, -1)}`, `/${search}0`])
    assert.equal(await statusOf(address, path), 403, path);
  for (const headers of [{ host: `example.test:${address.port}` }, { origin: other.origin }, { origin: "null" }])
    assert.equal(await statusOf(address, `/reset${search}`, { method: "POST", headers }), 403);
  for (const path of ["/model.yaml", "/../model.yaml", "/reset"])
    assert.equal(await statusOf(address, path + search), 404);
  for (const query of ["speed", "turn", "drag"].map((action) => `/${action}${search}&path=k&value=nan`))
    assert.equal(await statusOf(address, query, { method: "POST" }), 404);
  assert.equal(await statusOf(address, `/reset${search}`, { method: "POST" }, "body"), 413);
  assert.equal(await statusOf(address, `/${search}`, { method: "PUT" }), 405);
  assert.equal(await statusOf(address, `/${search}&x=${"x".repeat(20000)}`).catch(() => 414), 414);
  assert.equal(await statusOf(address, `/state${search}&kind=1&row=1e9`), 200);
  assert.deepEqual(readdirSync(folder), ["model.yaml"], "a view writes no file");
});

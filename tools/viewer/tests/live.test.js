// What the live engine does for its page, without a browser.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folderWith, near, OSCILLATOR, rowsIn, serve, sinew, until } from "./support.js";

/** Paused at its start. @param {import("node:test").TestContext} t @param {string} folder @param {string[]} words */
async function engineFor(t, folder, ...words) {
  const { origin, search } = await serve(t, folder, ...words);
  /** @param {string[]} requests */
  async function post(...requests) {
    for (const request of requests) {
      const [action, query = ""] = request.split("?");
      assert.equal((await fetch(`${origin}/${action}${search}&${query}`, { method: "POST" })).status, 200, request);
    }
  }
  async function look(query = "") {
    /** @type {unknown} */
    const answer = await (await fetch(`${origin}/state${search}&${query}`)).json();
    const state = /** @type {import("../page/data").LiveState} */ (answer);
    const knobs = Object.fromEntries(state.scene?.knobs.map(({ path }, k) => [path, state.knobValues?.[k]]) ?? []);
    const changes = Object.fromEntries(state.changes.map(({ path, value }) => [path, value]));
    return { ...state, knobs, changes, time: Buffer.from(state.frame ?? "", "base64").readDoubleLE() };
  }
  /** Of a Body, by its place in the model. @param {number} row */
  async function position(row, query = "") {
    const kind = (await look(query)).scene?.kinds.find(({ type }) => type === "Body");
    const { thing } = await look(`kind=${kind?.index}&row=${row}&${query}`);
    return Number(thing?.[kind?.columns.findIndex(({ name }) => name === "s") ?? -1][0]);
  }
  await post("pause");
  return { post, look, position };
}

test("after a reset, what was worked out from a changed input follows it", async (t) => {
  const { post, position } = await engineFor(
    t,
    folderWith(t, OSCILLATOR.replace("modules:\n", "modules:\n  mark: {type: Body, s: initial(3*spring.l0)}\n")),
  );
  await post("turn?path=spring.l0&value=2", "reset");
  assert.equal(await position(0), 6);
});

test("a new param keeps what an Event has set, and an anchor where it was dragged", async (t) => {
  const folder = folderWith(t, `${OSCILLATOR}  soften: {type: Event, at: 0.005, set: {spring.l0: 1.25}}\n`);
  const { post, look, position } = await engineFor(t, folder);
  await post("turn?path=spring.l0&value=2", "drag?path=wall.s&x=-1&y=0&z=0&fixed=1", "release", "step");
  await post("turn?path=k&value=9");
  assert.equal((await look()).knobs["spring.l0"], 1.25);
  assert.equal(await position(0), -1);
  await post("reset");
  assert.equal((await look()).knobs["spring.l0"], 2);
  assert.equal(await position(0), -1);

  // The changes, as options, give the same run.
  const options = Object.entries((await look()).changes).map(([path, value]) => `--set=${path}=${value}`);
  sinew(folder, 0, "run", "model.yaml", "--set=run.end=0.02", ...options);
  await post("step", "step", "step"); // the Event cuts one in two
  assert.equal(await position(1), rowsIn(join(folder, "log.csv")).at(-1)?.[1]);
  await post("undo?path=wall.s");
  assert.equal(await position(0), 0);
});

test("the first pace suits the run, which ends at a stop", async (t) => {
  const slow = await engineFor(t, folderWith(t, OSCILLATOR.replace("dt: 0.01, end: 1000", "end: 86400")));
  assert.equal((await slow.look()).speed, 4000);
  const { post, look } = await engineFor(t, folderWith(t, `${OSCILLATOR}  halt: {type: Event, at: 2, stop: true}\n`));
  assert.equal((await look()).speed, 0.1);
  await post("speed?value=1000", "play");
  assert.equal((await until(look, ({ stopped }) => stopped)).time, 2);
  await post("step", "turn?path=k&value=9", "step");
  assert.equal((await look()).time, 2);
  await post("speed?value=1e-3", "play");
  assert.ok((await look()).time < 1, "Play starts it again");
});

test("a body whose page has gone is let go", async (t) => {
  const { post, position } = await engineFor(t, folderWith(t, OSCILLATOR));
  await post("speed?value=1", "drag?path=mass.s&velocity=mass.v&x=3&y=0&z=0", "play");
  assert.equal(await position(1, "holding=1"), 3);
  await until(
    () => position(1),
    (s) => s < 2.9,
  );
});

test("saving keeps the changes that still fit, and a typo keeps the last good model whole", async (t) => {
  const extra = "  road: {type: Table, file: road.csv, u: t}\n  still: {type: Still}\n";
  const folder = folderWith(t, OSCILLATOR + extra);
  /** @type {(name: string, text: string) => void} */
  const save = (name, text) => writeFileSync(join(folder, name), text);
  const plugin = '#include <sinew/module.h>\nSINEW_MODULE(Still, "Does nothing", INPUT(real, u, "1", "unused"))\n';
  save("road.csv", "t,y\n0,0\n1,1\n");
  save("still.c", plugin);
  const { post, look, position } = await engineFor(t, folder, "--plugin", "still.c");
  await post("turn?path=k&value=9", "turn?path=mass.m&value=3", "turn?path=still.u&value=1");

  for (const name of ["road.csv", "still.c", "model.yaml"]) save(name, "{");
  await post("turn?path=k&value=12", "reset", "step");
  const broken = await look();
  assert.match(broken.fileError, /still\.c/);
  assert.deepEqual([broken.error, broken.time], ["", 0.01]);
  near(await position(1), 1 + Math.cos(0.02) / 2, 1e-9);

  save("model.yaml", OSCILLATOR.replace("m: 1", "m: 3"));
  save("still.c", plugin);
  const mended = await until(look, ({ fileError }) => !fileError);
  assert.deepEqual(mended.changes, { k: 12 });
  assert.match(mended.notice, /^Your change of still\.u to 1 .*dropped\. $/);
  await post("step");
  near(await position(1), 1 + Math.cos(0.02) / 2, 1e-9);
});

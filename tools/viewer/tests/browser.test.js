// The page in Chromium, as a replay and live.
import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  chooseBody,
  findBody,
  folderWith,
  near,
  OSCILLATOR,
  serve,
  sinew,
  timeOf,
  until,
  variable,
  visit,
} from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(page: Page, name: string) => Promise<void>} */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @type {(folder: string, ...words: string[]) => string} */
function record(folder, ...words) {
  sinew(folder, 0, "run", ...words, "--html", "page.html");
  return pathToFileURL(join(folder, "page.html")).href;
}

/** @type {(page: Page, name: string) => Promise<Buffer>} */
async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return readFileSync(await download.path());
}

test("a replay that has played to its end is still right", async (t) => {
  const address = record(folderWith(t, OSCILLATOR), "model.yaml", "--set", "run.end=2");
  await visit(`${address}#t=1.8`, async (page) => {
    await chooseBody(page);
    await press(page, "Play");
    await until(
      () => timeOf(page),
      (time) => time < 1.8,
    );
    await press(page, "Pause");
    near(await variable(page, "s"), 1 + Math.cos(2 * (await timeOf(page))) / 2, 1e-5);
    assert.equal(await variable(page, "m"), 1);
    await findBody(page);
  });
});

test("a replay plays the motion, and ties the plots to it", async (t) => {
  const address = record(folderWith(t, OSCILLATOR), "model.yaml", "--set", "run.end=20");
  await visit(`${address}#t=0`, async (page) => {
    await chooseBody(page);
    assert.equal(await variable(page, "s"), 1.5);
    await press(page, "Play");
    await until(
      () => timeOf(page),
      (time) => time > 0.2,
    );
    await press(page, "Pause");
    const expected = 1 + Math.cos(2 * (await timeOf(page))) / 2;
    near(await variable(page, "s"), expected, 1e-5);
    near(Number(await page.locator(".legend output").first().textContent()), expected, 1e-5);

    const plot = await page.locator(".u-over").first().boundingBox();
    assert.ok(plot);
    const [middle, y] = [plot.x + plot.width / 2, plot.y + 20];
    await page.mouse.click(middle, y);
    near(await timeOf(page), 10, 0.2);
    await page.mouse.down();
    await page.mouse.move(plot.x + plot.width - 1, y, { steps: 3 });
    await page.mouse.up();
    await page.mouse.click(middle, y);
    near(await timeOf(page), 15, 0.3); // the middle of the half that was zoomed to

    assert.equal((await downloaded(page, "Save PNG")).toString("latin1", 1, 4), "PNG");
    await press(page, "Record video");
    await until(
      () => timeOf(page),
      (time) => time > 1 && time < 10,
    );
    assert.equal((await downloaded(page, "Stop and save")).readUInt32BE(0), 0x1a45dfa3, "a WebM file");

    await press(page, "Diagram");
    assert.deepEqual(await page.locator("#diagram li").allTextContents(), ["Spring", "Body"]);
    assert.equal(await page.locator("#diagram .edge.link").count(), 2);
  });
});

test("a model without bodies shows plots alone, and its text stays text", async (t) => {
  const name = "a</script><img src=x onerror=alert(1)><!--";
  const folder = folderWith(t, `run: {end: 1}\nmodules:\n  log: {type: Tracker, track: [{"${name}": 2*t}, {b: t}]}\n`);
  renameSync(join(folder, "model.yaml"), join(folder, "<img src=y>.yaml"));
  await visit(record(folder, "<img src=y>.yaml"), async (page) => {
    assert.match((await page.locator(".legend span").first().textContent()) ?? "", /^a<\/script><img/);
    assert.equal(await page.locator("h1").textContent(), "<img src=y>.yaml");
    assert.equal(await page.locator("img, #scene").count(), 0);
  });
});

/** Opens a live view, paused at its start with the body chosen. */
const visitLive =
  /** @type {(t: import("node:test").TestContext, folder: string, use: (page: Page) => Promise<void>) => Promise<void>} */ (
    async (t, folder, use) =>
      visit((await serve(t, folder)).href, async (page) => {
        await until(
          () => timeOf(page),
          (time) => time > 0.05,
        );
        await press(page, "Pause");
        await press(page, "Reset");
        await until(
          () => timeOf(page),
          (time) => time === 0,
        );
        await chooseBody(page);
        await use(page);
      })
  );

/** @type {(page: Page, name: string, expected: number, tolerance?: number) => Promise<number>} */
const reaches = (page, name, expected, tolerance = 1e-5) =>
  until(
    () => variable(page, name),
    (number) => Math.abs(number - expected) <= tolerance,
  );

test("a live model steps, and follows its sliders and switches", async (t) => {
  await visitLive(t, folderWith(t, OSCILLATOR), async (page) => {
    await press(page, "Step");
    await reaches(page, "v", -Math.sin(0.02));
    const stretch = Math.cos(0.02) / 2;
    await page.getByRole("slider", { name: "k", exact: true }).fill("2"); // four times the param
    await reaches(page, "f", -16 * stretch);
    assert.equal(await timeOf(page), 0.01);
    await reaches(page, "v", -Math.sin(0.02));

    await page.getByRole("slider", { name: "mass.m" }).focus();
    await page.keyboard.press("]");
    await reaches(page, "a", -8 * stretch);
    await page.getByRole("checkbox", { name: "spring" }).click();
    await reaches(page, "a", 0);
    await page.getByRole("checkbox", { name: "spring" }).click();
    await press(page, "Reset");
    await reaches(page, "a", -4);

    await page.getByLabel("Value of mass.m").fill("-1");
    await page.keyboard.press("Enter");
    await page.getByText("mass.m must not be negative").waitFor();
    await reaches(page, "m", 2);
    await page.getByLabel("Value of mass.m").fill("1,5");
    await page.keyboard.press("Enter");
    await page.getByText('"1,5" is not a number').waitFor();
  });
});

test("a body can be dragged, with or without its velocity", async (t) => {
  await visitLive(t, folderWith(t, OSCILLATOR.replace("s: 1.5", "s: 1.5, v: 3")), async (page) => {
    const dragLeft = async () => {
      const { x, y } = await findBody(page);
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x - 40, y);
      await page.mouse.up();
    };
    await page.getByLabel("Dragging keeps the velocity").check();
    await dragLeft();
    const first = await until(
      () => variable(page, "s"),
      (s) => s < 1.45,
    );
    await reaches(page, "f", -4 * (first - 1), 1e-4);
    assert.equal(await variable(page, "v"), 3);
    await page.getByLabel("Dragging keeps the velocity").uncheck();
    await dragLeft();
    await reaches(page, "v", 0);
    await reaches(page, "s", 2 * first - 1.5, 1e-3);
  });
});

test("saving the model reloads it, and an error shows its line", async (t) => {
  const folder = folderWith(t, OSCILLATOR);
  await visitLive(t, folder, async (page) => {
    writeFileSync(join(folder, "model.yaml"), OSCILLATOR.replace("b1: mass", "b1: <b>mas"));
    await page.getByText(/model\.yaml:6:\d+: error[^]*<b>mas/).waitFor();
    writeFileSync(join(folder, "model.yaml"), OSCILLATOR.replace("s: 1.5", "s: 1.25"));
    await reaches(page, "s", 1.25);
    assert.equal(await page.locator("#error").textContent(), "");
  });
});

test("saving an included file reloads the model, also after an error in it", async (t) => {
  const folder = folderWith(t, `include: part.yaml\n${OSCILLATOR}  part: {type: Part}\n`);
  /** @param {string} text */
  const save = (text) => writeFileSync(join(folder, "part.yaml"), `components: {Part: {vars: {gain: ${text}}}}`);
  save("1");
  await visitLive(t, folder, async (page) => {
    save("wrong");
    await page.getByText(/part\.yaml:1:\d+: error/).waitFor();
    save("2");
    await page.getByText(/part\.yaml:1:\d+: error/).waitFor({ state: "hidden" });
  });
});

test("the page of a linear model has its plots, and swings the chosen mode", async (t) => {
  const folder = folderWith(t, OSCILLATOR);
  const ports = ["--input", "mass.f", "--output", "y<b>x=mass.s"];
  sinew(folder, 0, "linearize", "model.yaml", ...ports, "--loop", "mass.f", "--html", "page.html");
  await visit(pathToFileURL(join(folder, "page.html")).href, async (page) => {
    assert.match((await page.getByLabel("Mode").textContent()) ?? "", /^1: 0.31831 Hz, damping ratio 0$/);
    const { x } = await findBody(page);
    await until(
      () => findBody(page),
      (body) => Math.abs(body.x - x) > 10,
    );
    assert.equal(await page.locator("figure canvas").count(), 5);
    assert.equal(await page.getByText("mass.f → y<b>x").count(), 2);
    assert.match((await page.locator("#notes").textContent()) ?? "", /not an equilibrium: mass.v changes .* -2;/);
  });
});

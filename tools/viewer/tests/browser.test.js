// The page in Chromium, as a replay and live.
import assert from "node:assert/strict";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  chooseBody,
  downloaded,
  findBody,
  folderWith,
  near,
  OSCILLATOR,
  press,
  rowsIn,
  serve,
  sinew,
  timeOf,
  until,
  variable,
  visit,
} from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(folder: string, ...words: string[]) => string} */
function record(folder, ...words) {
  sinew(folder, 0, "run", ...words, "--html", "page.html");
  return pathToFileURL(join(folder, "page.html")).href;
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
    near(await timeOf(page), 10, 0.2 + (5 * 20) / plot.width); // it takes a row within 5 pixels
    await page.mouse.down();
    await page.mouse.move(plot.x + plot.width - 1, y, { steps: 3 });
    await page.mouse.up();
    await page.mouse.click(middle, y);
    near(await timeOf(page), 15, 0.3); // the middle of the half that was zoomed to

    const scene = await page.locator("#scene").boundingBox();
    assert.ok(scene);
    assert.equal((await downloaded(page, "Save scene")).readUInt32BE(16), 2 * Math.round(scene.width));
    const area = await page
      .locator(".area")
      .first()
      .evaluate(({ clientWidth }) => clientWidth);
    assert.equal((await downloaded(page, "Save plot")).readUInt32BE(16), 2 * area);

    await page.setViewportSize({ width: 400, height: 400 });
    await page.getByLabel("Speed").selectOption("10");
    const small = await page.locator("#scene").boundingBox();
    const video = await downloaded(page, "Record video");
    assert.equal(await timeOf(page), 20);
    const player = await page.context().browser()?.newPage();
    await player?.setContent(`<video muted src="data:video/webm;base64,${video.toString("base64")}"></video>`);
    const played = await player?.locator("video").evaluate(async (/** @type {HTMLVideoElement} */ element) => {
      element.playbackRate = 8;
      await Promise.all([element.play(), new Promise((resolve) => (element.onended = resolve))]);
      return [element.videoWidth, element.currentTime];
    });
    await player?.close();
    near(played?.[0] ?? NaN, small?.width ?? NaN, 2);
    near(played?.[1] ?? NaN, 2, 0.05);
  });
});

/** @type {(page: Page) => Promise<string[]>} */
const arrowsIn = async (page) => (await page.locator(".edge title").allTextContents()).sort();

test("arrows lead from writer to reader, also inside a component, and can be saved", async (t) => {
  const model = `components:
  Lag: {vars: {u: 0}, modules: {core: {type: Equations, states: {y: 0}, der: {y: u - y}}}}
${OSCILLATOR}  lag: {type: Lag, u: mass.s}
  kick: {type: Event, when: lag.core.y > 0.5, set: {mass.v: 1}}
`;
  await visit(record(folderWith(t, model), "model.yaml", "--set", "run.end=1"), async (page) => {
    await press(page, "Diagram");
    const links = ["mass", "wall"].flatMap((end) => [`${end} → spring: s, v`, `spring → ${end}: f`]);
    const wires = ["kick → mass: v", "lag → kick: y", "mass → lag: s", "mass → log: s, v"];
    assert.deepEqual(await arrowsIn(page), [...links, ...wires].sort());
    await page.getByRole("button", { name: "Open lag" }).press("Enter");
    assert.deepEqual(await arrowsIn(page), ["lag → lag.core: u", "lag.core → kick: y", "mass → lag: s"]);
    const width = async () => (await page.locator(".sheet svg").boundingBox())?.width ?? NaN;
    const before = await width();
    await page.keyboard.press("+");
    near(await width(), 1.3 * before, 1);
    assert.match(String(await downloaded(page, "Save SVG")), /^<svg xmlns=.*>core<\/text>/);
  });
});

test("a peak and its time read off a thinned plot are the file's", async (t) => {
  const model =
    "run: {dt: 0.01, end: 600}\nmodules:\n  log: {type: Tracker, track: [{y: exp(-(t - 200.123)^2) + t/1e4}]}\n";
  const folder = folderWith(t, model);
  await visit(`${record(folder, "model.yaml")}#t=0`, async (page) => {
    const [time, peak] = rowsIn(join(folder, "log.csv")).reduce((best, row) => (row[1] > best[1] ? row : best));
    const plot = await page.locator(".u-over").boundingBox();
    assert.ok(plot);
    await page.mouse.move(plot.x + plot.width / 3 + 2, plot.y + 3);
    assert.equal(await page.locator(".reading").textContent(), `t = ${time} s`);
    near(Number(await page.locator(".legend output").textContent()), peak, 5e-6);
    assert.match((await page.locator("#notes").textContent()) ?? "", /thinned from 60001 rows/);
  });
});

test("a sweep's page draws each case once, in its colour, and names it", async (t) => {
  const folder = folderWith(t, OSCILLATOR.replace("1000", "1"));
  const vary = ["--vary", "mass.m=[1, 4, -1]", "--vary", "k=[1, 4, 9]"];
  sinew(folder, 1, "sweep", "model.yaml", ...vary, "--measure", "x=mass.s", "--html", "page.html");
  await visit(pathToFileURL(join(folder, "page.html")).href, async (page) => {
    await page.locator(".u-over").waitFor();
    assert.deepEqual(await page.locator(".legend span").allTextContents(), ["●mass.m = 1", "●mass.m = 4", "×failed"]);
    const blots = await page.locator("canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      /** @type {{colour: string, x: number, y: number}[]} */
      const found = [];
      for (let k = 0; k < pixels.length; k += 4) {
        if (pixels[k + 3] < 255 || Math.abs(pixels[k] - pixels[k + 2]) < 140) continue;
        const [colour, x, y] = [pixels.slice(k, k + 3).join(), (k / 4) % canvas.width, k / 4 / canvas.width];
        if (found.every((other) => Math.hypot(other.x - x, other.y - y) > 14)) found.push({ colour, x, y });
      }
      return found.map(({ colour }) => ["blue", "blue", "red", "orange"][Math.round(parseInt(colour) / 80)]).sort();
    });
    assert.deepEqual(
      blots,
      ["blue", "orange", "red"].flatMap((colour) => [colour, colour, colour]),
    );
    await page.locator(".area").focus();
    for (let count = 0; count < 5; count++) await page.keyboard.press("ArrowRight");
    const x = (1 + Math.cos(1) / 2).toPrecision(6);
    assert.equal(await page.locator(".reading").textContent(), `case 4: mass.m = 4, k = 4, x = ${x}`);
    assert.match((await page.locator("#notes").textContent()) ?? "", /3 of 9 cases failed.*mass.m = -1, k = 1/);
  });
});

test("the rocket is easy to pick, Follow takes one click, and Space belongs to a checkbox", async (t) => {
  const address = record(folderWith(t, ""), fileURLToPath(new URL("../../../models/rocket.yaml", import.meta.url)));
  await visit(`${address}#t=9`, async (page) => {
    const follow = page.getByLabel("Follow");
    await follow.click();
    assert.ok(await follow.isChecked());
    const scene = await page.locator("#scene").boundingBox();
    assert.ok(scene);
    await page.mouse.click(scene.x + scene.width / 2 + 8, scene.y + scene.height / 2 + 18);
    assert.equal(await page.locator("#inspector b").textContent(), "rocket.body");
    await follow.press(" ");
    assert.ok(!(await follow.isChecked()));
    assert.equal(await page.locator("footer button").textContent(), "Play");
  });
});

test("a model without bodies shows plots alone, and its text stays text", async (t) => {
  const name = "a</script><img src=x onerror=alert(1)><!--";
  const folder = folderWith(t, `run: {end: 1}\nmodules:\n  log: {type: Tracker, track: [{"${name}": 2*t}, {b: t}]}\n`);
  renameSync(join(folder, "model.yaml"), join(folder, "<img src=y>.yaml"));
  await visit(record(folder, "<img src=y>.yaml"), async (page) => {
    assert.match((await page.locator(".legend span").first().textContent()) ?? "", /^━a<\/script><img/);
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
    const dragLeft = async (miss = 0) => {
      const { x, y } = await findBody(page);
      await page.mouse.move(x - miss, y);
      await page.mouse.down();
      await page.mouse.move(x - miss - 40, y);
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
    await dragLeft(40); // beside the body, and on its spring
    await reaches(page, "v", 0);
    await reaches(page, "s", 2 * first - 1.5, 1e-3);
  });
});

test("changes are marked, can be copied and undone, and outlast a lost connection", async (t) => {
  const model = `${OSCILLATOR}  soften: {type: Event, at: 0.005, set: {spring.l0: 1.25}}\n`;
  await visitLive(t, folderWith(t, model), async (page) => {
    await page.setViewportSize({ width: 400, height: 640 });
    /** @type {(label: string, text: string) => Promise<string>} */
    const shows = (label, text) =>
      until(
        () => page.getByLabel(label, { exact: true }).inputValue(),
        (value) => value === text,
      );
    await press(page, "Record video");
    await press(page, "Step");
    await shows("Value of spring.l0", "1.25");
    assert.ok((await downloaded(page, "Stop and save")).length > 2000);
    await press(page, "Reset");
    await shows("Value of spring.l0", "1");
    for (const name of ["k", "mass.m"]) await page.getByRole("slider", { name, exact: true }).press("]");
    await shows("As options", "--set k=8 --set mass.m=2");
    await shows("As YAML", "set:\n  k: 8\n  mass.m: 2");
    assert.equal(await page.locator(".changed").count(), 2);

    await page.route("**/*", (route) => route.abort());
    await page.getByText("sinew view does not answer").waitFor();
    const overflows = () =>
      [...document.querySelectorAll("html, main, #error, .bar")].filter((box) => box.scrollWidth > box.clientWidth)
        .length;
    assert.equal(await page.evaluate(overflows), 0);
    await page.unroute("**/*");
    await page.locator("#error").waitFor({ state: "hidden" });

    await press(page, "Undo k");
    await reaches(page, "a", -1);
    await press(page, "Undo all");
    await reaches(page, "a", -2);
    assert.equal(await page.locator(".changed, #changes:visible").count(), 0);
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

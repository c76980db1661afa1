// Makes the manual's pictures: node tools/viewer/pictures.js build/tools/sinew
import { execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const PICTURES = [
  { name: "cloth", page: "cloth", time: 1.2, width: 1200, height: 640 },
  { name: "hopper", page: "hopper", time: 3.2, width: 1200, height: 640 },
  { name: "tutorial_run", page: "run", time: 0.17, width: 1000, height: 400 },
  { name: "tutorial_sweep", page: "sweep", width: 900, height: 400 },
  { name: "tutorial_fit", page: "fit", width: 900, height: 680 },
  { name: "tutorial_bumper", page: "bumper", time: 0.17, width: 1000, height: 420 },
];

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "sinew-"));
const command = resolve(process.argv[2] ?? "build/tools/sinew");
const env = { ...process.env, PATH: `${dirname(command)}:${process.env.PATH}` };
const run = (/** @type {string} */ line) => execSync(line, { cwd: folder, env });

// The tutorial's pictures come from its own files and commands.
function makePages() {
  symlinkSync(join(root, "models"), join(folder, "models"));
  const tutorial = readFileSync(join(root, "docs/tutorial.md"), "utf8");
  for (const [, text, name] of tutorial.matchAll(/^((?:#|\/\/) file: (\S+)\n.*?)^```/gms))
    writeFileSync(join(folder, name), text);
  for (const [line] of tutorial.matchAll(/^sinew .* --html .*$/gm)) run(line);
  for (const model of ["cloth", "hopper"]) run(`sinew run models/${model}.yaml --html ${model}.html`);
}

const browser = await launch();
try {
  makePages();
  for (const { name, page, time, width, height } of PICTURES) {
    const tab = await browser.newPage({ viewport: { width, height } });
    await tab.goto(pathToFileURL(join(folder, `${page}.html`)).href + (time ? `#t=${time}` : ""));
    await tab.waitForSelector(".uplot");
    await tab.screenshot({ path: join(root, "docs", `${name}.png`) });
  }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}

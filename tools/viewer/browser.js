// Starts the system's Chromium, for the tests and the pictures. $CHROMIUM names another, and $FIREFOX a Firefox to use
// in its place.
import { execFileSync } from "node:child_process";
import { chromium, firefox } from "playwright-core";

export function launch() {
  if (process.env.FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX });
  const found = () => execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"]).toString();
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? found().trim(),
    chromiumSandbox: process.getuid?.() !== 0, // it cannot start as root with one
    args: ["--disable-gpu", "--disable-quic"],
  });
}

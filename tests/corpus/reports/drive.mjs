// Takes steps in a browser. Standard input has them as JSON, and standard output gets the value of each `ask`.
// An error in a page, or a request that leaves the machine's files, ends it with a failure.
// @ts-check

import { readFileSync } from "node:fs";
import puppeteer from "puppeteer-core";

/** @type {{program: string, steps: [string, string][]}} */
const { program, steps } = JSON.parse(readFileSync(0, "utf8"));
const quiet = ["--disable-gpu", "--disable-quic", "--disable-component-update"];
const browser = await puppeteer.launch({
  executablePath: program,
  timeout: 180_000,
  ...(program.includes("firefox") ? { browser: "firefox" } : { args: process.getuid?.() === 0 ? [...quiet, "--no-sandbox"] : quiet }),
});
/** @type {string[]} */
const faults = [];
/** @type {unknown[]} */
const values = [];
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(180_000);
  await page.setViewport({ width: 1500, height: 950 });
  page.on("pageerror", (error) => faults.push(`${error}`));
  page.on("request", (request) => /^(file|blob|data|about):/.test(request.url()) || faults.push(request.url()));
  /** @type {Record<string, (argument: string) => Promise<unknown>>} */
  const actions = {
    open: (address) => page.goto(`file://${address}`).then(() => page.waitForSelector("body.scripted")),
    load: (path) => page.addScriptTag({ path }),
    ask: async (expression) => values.push(await page.evaluate(expression)),
    press: (key) => page.keyboard.press(/** @type {import("puppeteer-core").KeyInput} */ (key)),
    type: (text) => page.keyboard.type(text),
    click: (selector) => page.click(selector),
    drag: async (selector) => {
      await page.hover(selector);
      await page.mouse.down();
      await page.mouse.move(500, 600, { steps: 3 });
      await page.mouse.up();
    },
    picture: (path) => page.screenshot({ path }),
    print: (path) => page.pdf({ path, format: "a4" }),
  };
  // oxlint-disable-next-line no-await-in-loop -- each step starts where the last one ended
  for (const [action, argument] of steps) await actions[action](argument);
} finally {
  await browser.close();
}
if (faults.length) throw new Error(faults.join("\n"));
console.log(JSON.stringify(values));

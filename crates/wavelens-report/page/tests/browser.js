// Opens reports in the browser that BROWSER names: chromium, which is the default, or firefox-esr.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { after, test } from "node:test";

import { chromium, firefox } from "playwright-core";

const program = process.env.BROWSER ?? "chromium";
const executablePath = execSync(`command -v ${program}`, { encoding: "utf8" }).trim();
// This channel drives an unpatched Firefox, over WebDriver BiDi.
const browser = await (program.includes("firefox")
  ? firefox.launch({ executablePath, channel: "moz-firefox" })
  : chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] }));
after(() => browser.close());

export const SELECTED_INSTRUCTION = ".listing [aria-selected=true]";
export const SELECTED_SOURCE = ".source [aria-selected=true]";

/** By tab, what shows that its view was drawn. */
export const SIGNS = {
  Overview: ".overview .kernels td",
  Comparison: "[data-view=comparison] td",
  Code: `[data-view=code] ${SELECTED_INSTRUCTION}`,
  Waves: ".timeline[data-cycles]",
  Counters: ".panel",
  "Flame graphs": "[data-view=flames] .flame > *",
  Timeline: ".step",
  Operators: ".shapes td",
  Glossary: "dfn",
};

/** A test on the page at `url`, or skipped without one. Any error, dialog or request fails it. */
export function onPage(title, url, check, viewport = { width: 1280, height: 800 }) {
  test(title, { skip: !url && "needs real captures under WAVELENS_CORPUS" }, async () => {
    const page = await browser.newPage({ viewport });
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on(
      "request",
      (request) =>
        request.isNavigationRequest() ||
        request.url().startsWith("data:") ||
        faults.push(request.url()),
    );
    try {
      await page.goto(url);
      await page.waitForSelector("main > *");
      await check(page);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}

export async function openTab(page, tab) {
  await page.locator("nav").getByText(tab).click();
  await page.waitForSelector(SIGNS[tab]);
}

// Chromium with a virtual passkey, and the checks that every page must pass.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

const WIDTHS = { wide: 1200, narrow: 375 };

/** Runs `walk` with a page, and fails if a script broke or the security policy blocked anything. */
export async function withPage(walk) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));

    const devtools = await page.context().newCDPSession(page);
    await devtools.send("WebAuthn.enable");
    await devtools.send("WebAuthn.addVirtualAuthenticator", {
      options: { protocol: "ctap2", transport: "internal", hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
    });
    await walk(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

/** Waits for the page with this heading, then checks it light and dark, wide and narrow. */
export async function inspect(page, heading, name = heading) {
  await page.getByRole("heading", { level: 1, name: heading }).waitFor();
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  for (const [size, width] of Object.entries(WIDTHS)) {
    await page.setViewportSize({ width, height: 720 });
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const view = `${name.toLowerCase().replace(/\W+/g, "-")}-${size}-${colorScheme}`;
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${view}.png`, fullPage: true, caret: "initial" });
      }
      const { violations } = await page.evaluate(() => axe.run({ preload: false }));
      assert.deepEqual(violations.map(({ id, nodes }) => `${view}: ${id} at ${nodes[0].html}`), []);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, `${view} scrolls sideways`);
    }
  }
}

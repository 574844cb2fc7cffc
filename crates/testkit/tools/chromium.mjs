// Chromium with a virtual passkey, and the checks that every page must pass.

import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** Colors do not depend on width, nor layout on color, so two views are enough for axe-core. */
const VIEWS = /** @type {const} */ ([
  { size: "narrow", width: 390, colorScheme: "dark", isChecked: true },
  { size: "narrow", width: 390, colorScheme: "light", isChecked: false },
  { size: "wide", width: 1200, colorScheme: "dark", isChecked: false },
  { size: "wide", width: 1200, colorScheme: "light", isChecked: true },
]);
const FLAGS = ["--disable-gpu", "--disable-quic"];
const { SCREENSHOTS } = process.env;

/** Someone at a browser of their own, who finds things by the words on the page. */
export class Person {
  /** What was wrong with the pages, in all browsers. @type {string[]} */
  static faults = [];
  /** The routes whose pages have been checked. @type {Set<string>} */
  static checked = new Set();

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {import("playwright-core").Browser} browser @param {string} baseURL */
  static async at(browser, baseURL) {
    const page = await browser.newPage({ baseURL });
    page.on("pageerror", (error) => Person.faults.push(`${page.url()}: ${error.message}`));
    page.on("console", (line) => {
      // Chromium also logs a page's own status, such as that of a form sent back with an error.
      const isOwnStatus = line.location().url === page.url() && line.text().includes("status of 4");
      // It asks a stand-in for this, since those pages name no icon.
      const isIcon = line.location().url.endsWith("/favicon.ico");
      if (line.type() === "error" && !isOwnStatus && !isIcon) Person.faults.push(`${page.url()}: ${line.text()}`);
    });
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("WebAuthn.enable");
    await devtools.send("WebAuthn.addVirtualAuthenticator", {
      options: { protocol: "ctap2", transport: "internal", hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
    });
    return new Person(page);
  }

  /** @param {string} name */
  follow(name) {
    return this.page.getByRole("link", { name, exact: true }).first().click();
  }

  /** Fills in fields by their labels first. @param {string} name @param {Record<string, string>} fields */
  async press(name, fields = {}) {
    for (const [label, text] of Object.entries(fields)) await this.page.getByLabel(label, { exact: true }).fill(text);
    await this.page.getByRole("button", { name, exact: true }).first().click();
  }

  /** @param {string} text */
  reads(text) {
    return this.page.getByText(text).first().waitFor();
  }

  /** Waits for the page with this heading, and checks it. @param {string} heading */
  async sees(heading) {
    await this.page.getByRole("heading", { level: 1, name: heading }).waitFor();
    await this.check();
  }

  /** Checks each page that links lead to from `start`, unless one like it has been. @param {string} start */
  async explore(start) {
    const queue = [new URL(start, this.page.url()).href];
    const met = new Set(queue.map(route));
    for (const url of queue) {
      const response = await this.page.goto(url);
      if (!response?.ok()) Person.faults.push(`${url} is linked to, and answers ${response?.status()}`);
      if (!Person.checked.has(route(this.page.url()))) await this.check();
      const pages = () => Array.from(document.links).filter((link) => !link.hasAttribute("download")).map(({ href }) => href.replace(/#.*/, ""));
      for (const link of await this.page.evaluate(pages)) {
        if (new URL(link).origin !== new URL(url).origin || met.has(route(link))) continue;
        met.add(route(link));
        queue.push(link);
      }
    }
  }

  async check() {
    const { page } = this;
    await page.waitForLoadState();
    await page.evaluate(axe.source);
    const name = route(page.url());
    Person.checked.add(name);
    const file = `${String(++shots).padStart(2, "0")}${name.replace(/\W+/g, "-")}`;
    for (const { size, width, colorScheme, isChecked } of VIEWS.filter((view) => view.isChecked || SCREENSHOTS)) {
      await page.setViewportSize({ width, height: 720 });
      await page.emulateMedia({ colorScheme });
      if (SCREENSHOTS) {
        // Hiding the caret takes an inline style, which the security policy forbids.
        await page.screenshot({ path: `${SCREENSHOTS}/${file}-${size}-${colorScheme}.png`, fullPage: true, caret: "initial" });
      }
      const faults = isChecked ? await page.evaluate(faultsOfPage) : [];
      Person.faults.push(...faults.map((fault) => `${name}, ${size} and ${colorScheme}: ${fault}`));
    }
  }
}

let shots = 0;

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: FLAGS });
}

/** A URL's path without its ids. @param {string} url */
function route(url) {
  return new URL(url).pathname.replace(/[^/]*\d[^/]*/g, "id");
}

/** Runs in the page, where axe-core has made itself a global of the same name. */
async function faultsOfPage() {
  const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
  const faults = violations.map(({ id, nodes }) => `${id} at ${nodes[0]?.html}`);
  const { scrollWidth, clientWidth } = document.documentElement;
  return scrollWidth > clientWidth ? [...faults, "it scrolls sideways"] : faults;
}

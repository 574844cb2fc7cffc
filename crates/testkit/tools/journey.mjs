// From a new workspace to a first review, and then every other page. The `plumbline` crate's
// Chromium test starts the server and the stand-ins, and runs this.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Person, launch } from "./chromium.mjs";

const [operatorLink = "", modelUrl = ""] = process.argv.slice(2);
const PASSWORD = "seven quiet herons wading";
const input = createInterface({ input: process.stdin });
const answers = input[Symbol.asyncIterator]();

const browser = await launch();
try {
  const operator = await Person.at(browser, operatorLink);
  const customer = await Person.at(browser, operatorLink);
  await setUpWorkspace(operator);
  await signUp(customer);
  await addFactors(customer);
  await signInWithPasskey(customer);
  await setUpOrganization(customer);
  await getReview(customer);
  await customer.page.goto("/o/rival");
  await customer.sees("Page not found");
  await customer.explore("/o/acme");
  await operator.page.goto("/confirm-access?next=/operator");
  await operator.sees("Confirm that it is you");
  await operator.press("Use a passkey");
  await operator.sees("General");
  await operator.explore("/operator");
  await signOut(operator);
  await operator.explore("/");
} finally {
  console.error([`Checked ${[...Person.checked].join(" ")}`, ...Person.faults].join("\n"));
  await browser.close();
  input.close();
}
assert.equal(Person.faults.length, 0, "pages have the faults above");

/** Has the test do what happens outside the browser. @param {string} request @returns {Promise<string>} */
async function ask(request) {
  console.log(request);
  return (await answers.next()).value;
}

/** @param {Person} operator */
async function setUpWorkspace(operator) {
  await operator.page.goto(operatorLink);
  await operator.sees("Set up Plumbline");
  await operator.press("Create account", { "Your name": "Opal Reyes", "Email address": "opal@example.com", Password: PASSWORD });
  await addPasskey(operator);
  await operator.reads("Your passkey is added.");
  await operator.page.goto("/operator");
  await operator.sees("General");
  await operator.follow("Set up the GitHub App");
  await operator.sees("GitHub App");
  await operator.follow("Create the App");
  await operator.sees("Create the GitHub App");
  await operator.press("Continue", { Name: "Acme review" });
  await operator.sees("Confirm on GitHub");
  await operator.press("Go to GitHub");
  await operator.press("Create GitHub App for ada");
  await operator.reads("The App is ready");
  await operator.check();
}

/** @param {Person} customer */
async function signUp(customer) {
  await customer.page.goto("/");
  await customer.sees("A careful review");
  await customer.follow("Create an account");
  await customer.sees("Create an account");
  await customer.press("Send the link", { "Email address": "ada@example.com" });
  await customer.sees("Check your mail");
  await customer.page.goto(await ask("mail ada@example.com"));
  await customer.press("Create account", { "Your name": "Ada Lovelace", Password: "too short" });
  await customer.page.getByRole("alert").waitFor();
  await customer.sees("Finish signing up");
  await customer.press("Create account", { Password: PASSWORD });
  await customer.sees("Welcome");
}

/** @param {Person} customer */
async function addFactors(customer) {
  await customer.page.goto("/account/security");
  await customer.press("Set up an app");
  await customer.sees("Set up an authenticator app");
  await customer.press("Turn on", { Code: await ask(`code ${await customer.page.getByRole("code").innerText()}`) });
  await customer.sees("Save your recovery codes");
  await customer.follow("I have saved them");
  await addPasskey(customer);
  await customer.sees("Security");
  await addPasskey(customer);
  await customer.reads("That passkey is registered already.");
  await customer.sees("Add a passkey");
}

/** Once as the second factor, and once alone. @param {Person} customer */
async function signInWithPasskey(customer) {
  await signOut(customer);
  await customer.sees("Sign in");
  await customer.press("Sign in", { "Email address": "ada@example.com", Password: PASSWORD });
  await customer.sees("One more step");
  await customer.press("Use a passkey");
  await signOut(customer);
  await customer.press("Use a passkey");
}

/** @param {Person} customer */
async function setUpOrganization(customer) {
  await customer.follow("Create an organization");
  await customer.sees("Create an organization");
  await customer.press("Create organization", { Name: "Acme" });
  await customer.reads("Get your first review");
  await customer.check();

  await customer.follow("Install the GitHub App");
  await customer.sees("Repositories");
  for (const button of ["Install the App", "Install on acme as ada", "Authorize as ada"]) await customer.press(button);
  await customer.sees("Connect a GitHub account");
  await customer.press("Connect acme");
  await customer.reads("acme is connected");
  await customer.check();

  await customer.follow("Add a model key");
  await customer.sees("Keys");
  await customer.follow("OpenAI-compatible");
  await customer.sees("Add a key");
  await customer.press("Check and save", { "API key": "sk-Zq81mTenantsOwnKey7w4x", "Base URL": modelUrl, Model: "scripted-model" });
  await customer.reads("The key works");
  await customer.check();

  await customer.follow("Repositories");
  await customer.follow("acme/shop");
  await customer.page.locator("summary", { hasText: "Reviewer's persona" }).first().click();
  await customer.page.getByLabel("Reviewer's persona", { exact: true }).fill("Money must never move twice.");
  await customer.sees("acme/shop");
  await customer.press("Save settings");
  await customer.reads("1 set here");
}

/** @param {Person} customer */
async function getReview(customer) {
  const title = await ask("open a pull request");
  await customer.follow("Reviews");
  await customer.sees("Reviews");
  await customer.follow(title);
  await customer.reads("This page updates by itself");
  await customer.sees(title);
  await ask("let the model answer");
  await customer.reads("A retry refunds twice");
  await customer.sees(title);
  await customer.follow("Reviews");
  await customer.reads("1 blocking");
  await customer.sees("Reviews");
  await customer.follow("Keys");
  await customer.sees("Keys");
}

/** @param {Person} person */
async function addPasskey(person) {
  await person.follow("Add a passkey");
  await person.press("Add passkey", { Name: "Work laptop" });
}

/** @param {Person} person */
async function signOut(person) {
  await person.press("Your account");
  await person.press("Sign out");
  await person.page.waitForURL("**/sign-in");
}

// Subscribes and cancels on the stand-in for Stripe, then opens the operator's pages.

import assert from "node:assert/strict";
import { Person, launch } from "./chromium.mjs";

const { CONSOLE = "", ORGANIZATION = "", OWNER_SESSION = "", OPERATOR_SESSION = "" } = process.env;

const browser = await launch();
try {
  const person = await Person.at(browser, CONSOLE);
  await person.page.goto("/");
  await person.sees("A careful review");
  await become(person, OWNER_SESSION);
  await subscribeAndCancel(person);

  await become(person, OPERATOR_SESSION);
  await person.page.goto("/operator/billing");
  await seeBilling(person, "Stripe accepts it");
  await person.page.goto(`/operator/organizations/${ORGANIZATION}`);
  await person.sees("Acme");
} finally {
  await browser.close();
}
assert.deepEqual(Person.faults, []);

/** @param {Person} owner */
async function subscribeAndCancel(owner) {
  await owner.page.goto("/o/acme/people");
  await owner.sees("People");
  await owner.follow("See billing");
  await seeBilling(owner, "49 USD a month");
  await owner.press("Subscribe");
  await owner.press("Pay");
  await seeBilling(owner, "The subscription is active");
  await owner.press("Manage billing");
  await owner.press("Cancel subscription");
  await owner.page.getByRole("button", { name: "Cancel subscription" }).waitFor({ state: "detached" });
  await owner.follow("Return");
  await seeBilling(owner, "will end on");
}

/** @param {Person} person @param {string} session */
function become(person, session) {
  return person.page.context().addCookies([{ name: "plumbline", value: session, url: CONSOLE }]);
}

/** @param {Person} person @param {string} words */
async function seeBilling(person, words) {
  await person.reads(words);
  await person.sees("Billing");
}

// Subscribes and cancels on the stand-in for Stripe, then opens the operator's pages.

import { inspect, withPage } from "./chromium.mjs";

const { CONSOLE, ORGANIZATION, OWNER_SESSION, OPERATOR_SESSION } = process.env;

await withPage(async (page) => {
  const open = (path) => page.goto(CONSOLE + path);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();
  const become = (value) => page.context().addCookies([{ name: "plumbline", value, url: CONSOLE }]);
  const seeBilling = async (words, name) => {
    await page.getByText(words).waitFor();
    await inspect(page, "Billing", name);
  };

  await open("/");
  await inspect(page, "A careful review", "front-offer");

  await become(OWNER_SESSION);
  await open("/o/acme/people");
  await inspect(page, "People", "trial-banner");
  await follow("See billing");
  await seeBilling("49 USD a month", "billing-trial");
  await press("Subscribe");
  await press("Pay");
  await seeBilling("The subscription is active", "billing-active");
  await press("Manage billing");
  await press("Cancel subscription");
  await page.getByRole("button", { name: "Cancel subscription" }).waitFor({ state: "detached" });
  await follow("Return");
  await seeBilling("will end on", "billing-ending");

  await become(OPERATOR_SESSION);
  await open("/operator/billing");
  await seeBilling("Stripe accepts it", "operator-billing");
  await open(`/operator/organizations/${ORGANIZATION}`);
  await inspect(page, "Acme", "operator-organization");
});

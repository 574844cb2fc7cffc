// Walks the account pages as a customer, then as the operator. The web crate's tests run it.

import { inspect, withPage } from "./chromium.mjs";

const { SIGN_UP_LINK, OPERATOR_LINK } = process.env;
const PASSWORD = "seven quiet herons wading";
const ORGANIZATION = (url) => url.pathname.startsWith("/o/analytical-engines");

await withPage(async (page) => {
  const open = (target) => page.goto(new URL(target, SIGN_UP_LINK).href);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();
  const see = (heading, name) => inspect(page, heading, name);
  const submit = async (button, fields) => {
    for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
    await press(button);
  };
  const signOut = async () => {
    await press("Your account");
    await press("Sign out");
  };
  const addPasskey = async () => {
    await follow("Add a passkey");
    await submit("Add passkey", { Name: "Work laptop" });
  };

  await open("/");
  await see("A careful review", "front");
  await follow("Create an account");
  await see("Create an account");
  await submit("Send the link", { "Email address": "grace@example.com" });
  await see("Check your mail");

  await open(SIGN_UP_LINK);
  await submit("Create account", { "Your name": "Ada Lovelace", Password: "too short" });
  await page.getByRole("alert").waitFor();
  await see("Finish signing up");
  await submit("Create account", { Password: PASSWORD });
  await see("Welcome");
  await follow("Create an organization");
  await see("Create an organization");
  await submit("Create organization", { Name: "Analytical Engines" });
  await page.waitForURL(ORGANIZATION);
  await press("Your account");
  await see(/./, "organization");

  await open("/account/security");
  await press("Set up an app");
  await see("Set up an authenticator app");
  await follow("Cancel");
  await addPasskey();
  await see("Save your recovery codes");
  await follow("I have saved them");
  await see("Security");
  await addPasskey();
  await page.getByText("That passkey is registered already.").waitFor();
  await see("Add a passkey");

  await signOut();
  await see("Sign in");
  await press("Use a passkey");
  await page.waitForURL(ORGANIZATION);
  await signOut();
  await submit("Sign in", { "Email address": "ada@example.com", Password: PASSWORD });
  await see("One more step");
  await press("Use a passkey");
  await page.waitForURL(ORGANIZATION);

  for (const [path, heading] of [
    ["/organizations", "Your organizations"],
    ["/account", "Profile"],
    ["/account/address", "Change your address"],
    ["/account/delete", "Delete your account"],
    ["/account/security/password", "Choose a new password"],
    ["/account/sessions", "Sessions"],
    ["/reset", "Reset your password"],
    ["/o/rival", "Page not found"],
  ]) {
    await open(path);
    await see(heading);
  }

  await signOut();
  await page.waitForURL("**/sign-in");
  await open(OPERATOR_LINK);
  await see("Set up Plumbline");
  await submit("Create account", { "Your name": "Opal", "Email address": "opal@example.com", Password: PASSWORD });
  await addPasskey();
  await page.getByText("Your passkey is added.").waitFor();
  await open("/confirm-access?next=/operator");
  await see("Confirm that it is you");
  await press("Use a passkey");
  await page.waitForURL((url) => url.pathname === "/operator");
  await open("/operator");
  await see("General", "operator");
});

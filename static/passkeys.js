// Runs the browser's half of a passkey ceremony when a form with `data-passkey` is submitted:
// asks the server for options, asks the authenticator, and posts its answer with the form.

const ceremonies = {
  create: (options) =>
    navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) }),
  get: (options) =>
    navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) }),
};

const explanations = {
  InvalidStateError: "That passkey is registered already.",
  NotAllowedError: "No passkey was used. Try again when you are ready.",
  SecurityError: "Passkeys work only at this service's public address.",
};

async function answer(form) {
  if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) {
    throw new Error("This browser cannot use passkeys here. Update it, or use another.");
  }
  const response = await fetch(form.dataset.options, { method: "POST", redirect: "manual" });
  // The server wants a sign-in or a step-up first, and will say so on this page too.
  if (response.type === "opaqueredirect") return location.reload();
  if (!response.ok) throw new Error("The service could not start that. Try again in a few minutes.");

  const credential = await ceremonies[form.dataset.passkey](await response.json());
  form.elements.credential.value = JSON.stringify(credential);
  form.submit();
}

for (const form of document.querySelectorAll("form[data-passkey]")) {
  const note = form.querySelector(":scope > .error");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    note.hidden = true;
    answer(form).catch((error) => {
      note.textContent = explanations[error.name] ?? error.message;
      note.hidden = false;
    });
  });
}

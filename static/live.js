// Keeps #live up to date for as long as the server marks it `data-live`. The page works without this.

const PAUSE_MS = 2000;
const CONTROLS = "a, button, [tabindex]";
const live = document.getElementById("live");

async function refresh() {
  const response = await fetch(location.href, { redirect: "manual" });
  if (response.status >= 500) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("live");
  if (!fresh) {
    // The page now leads elsewhere: to the new attempt, or to signing in.
    delete live.dataset.live;
    return location.reload();
  }
  live.toggleAttribute("data-live", "live" in fresh.dataset);
  if (fresh.innerHTML === live.innerHTML) return;

  const focused = live.contains(document.activeElement) && document.activeElement;
  live.replaceChildren(...fresh.childNodes);
  const isSame = (control) => control.cloneNode().isEqualNode(focused.cloneNode());
  if (focused) [...live.querySelectorAll(CONTROLS)].find(isSame)?.focus({ preventScroll: true });
}

(async () => {
  while (live && "live" in live.dataset) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    // A lost connection is tried again, and text that is being selected stays.
    if (!document.hidden && getSelection().isCollapsed) await refresh().catch(() => {});
  }
})();

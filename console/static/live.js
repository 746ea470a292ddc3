// Keeps each element that has data-live fresh, from its twin at that address or, if that is empty, at the page's own.
// The pages work without this.

const pause = document.querySelector("#pause input");
pause?.parentElement.removeAttribute("hidden");

// Not fetch: this parses the page itself, and the content security policy allows no HTML from a string.
const load = (url) =>
  new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.responseType = "document";
    request.timeout = 10_000;
    request.onloadend = () => resolve(request);
    request.send();
  });

// It replaces only what differs, so that a selection or typing elsewhere stays.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const parts = [...fresh.childNodes];
  if (!old.cloneNode().isEqualNode(fresh.cloneNode()) || old.childNodes.length !== parts.length) return old.replaceWith(fresh);
  [...old.childNodes].forEach((part, i) => patch(part, parts[i]));
}

// If what had the focus has been replaced, its twin gets it, or else the whole element.
function refocus(element, focused) {
  if (focused.isConnected) return;
  const twin = [...element.querySelectorAll(focused.localName)].find((other) => other.cloneNode().isEqualNode(focused.cloneNode()));
  (twin ?? element.closest("main")).focus({ preventScroll: true });
}

async function keepFresh({ id }) {
  for (let element; "live" in (element = document.getElementById(id)).dataset; ) {
    await new Promise((resolve) => setTimeout(resolve, element.dataset.seconds * 1000));
    if (document.hidden || pause?.checked) continue;
    const { status, response } = await load(element.dataset.live || location.href);
    if (status === 401) return location.reload();
    const fresh = response?.getElementById(id);
    document.querySelector("#stale").hidden = Boolean(fresh);
    if (!fresh) continue;
    const focused = document.activeElement;
    patch(element, fresh);
    refocus(document.getElementById(id), focused);
  }
}

document.querySelectorAll("[data-live]").forEach(keepFresh);

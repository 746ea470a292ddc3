// Keeps the page's own files, so that it opens with no network. The data is daifuku.js's job.
const FILES = ["./", "app.js", "style.css", "daifuku/daifuku.js", "daifuku/editor.js", "daifuku/merge.js"].map((file) => new URL(file, location).href);

const keep = () => caches.open("page").then((cache) => cache.addAll(FILES));

addEventListener("install", (event) => event.waitUntil(keep()));

// The kept files come first, since a server that hangs would never answer. Each visit fetches them all again for the next.
addEventListener("fetch", (event) => {
  const [file] = event.request.url.split("?");
  if (FILES.includes(file)) event.respondWith(caches.match(file).then((kept) => kept ?? fetch(event.request)));
  if (file === FILES[0]) event.waitUntil(keep().catch(() => {}));
});

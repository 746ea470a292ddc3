// Has the browser ask before a form's typing is lost.

const form = document.querySelector("form[data-unsaved]");
const typing = () => JSON.stringify([...new FormData(form)]);

if (form) {
  const drawn = typing();
  let sent;
  form.addEventListener("submit", () => (sent = typing()));
  addEventListener("beforeunload", (event) => {
    const unsaved = form.dataset.unsaved === "true" || typing() !== drawn;
    if (unsaved && typing() !== sent) event.preventDefault();
  });
}

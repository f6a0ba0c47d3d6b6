// Shows a new token or password, this once. data-shows-secret names its key in the answer.

const dialog = document.querySelector("#secret");
dialog?.addEventListener("close", () => location.reload());
for (const form of document.querySelectorAll("[data-shows-secret]")) {
  form.addEventListener("answered", (event) => {
    event.preventDefault();
    const [key, field] = [form.dataset.showsSecret, dialog.querySelector("input")];
    dialog.querySelector("span").textContent = key;
    field.value = event.detail[key];
    dialog.showModal();
    field.select();
  });
}

// A fruit's fields save as they change. A label saves without a reload, so that typing goes on.

import { toast } from "../forms.js";

for (const form of document.querySelectorAll("[data-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
  if (form.dataset.onChange !== "stay") continue;
  form.addEventListener("answered", (event) => {
    event.preventDefault();
    const { number, sample } = event.detail;
    toast(sample ? `Fruit ${number} is ${sample}.` : `Fruit ${number} has no label.`);
  });
}

// A fruit's fields save as they change, without a reload, so that typing goes on.
import { call, toast } from "../forms.js";
import { isEdited, redrawOutlines, save } from "./saving.js";

const addressOf = (card) => `/api/v1/sections/fruits/${card.dataset.fruit}`;

export const patch = async (card, changes) => (await call("PATCH", addressOf(card), changes)).json();

function countIn(text) {
  if (!/^\s*\d{0,2}\s*$/.test(text)) throw new Error("a locule count is a whole number");
  return text.trim() ? Number(text) : null;
}

function saveText(card, field) {
  const { name, value } = field;
  return save(field.form, async () => {
    const { number, sample } = await patch(card, { [name]: name === "sample" ? value : countIn(value) });
    field.defaultValue = value;
    toast(name !== "sample" ? `The count of fruit ${number} was saved.` : sample ? `Fruit ${number} is ${sample}.` : `Fruit ${number} has no label.`);
  });
}

async function saveKind(card, choice) {
  const { form, value } = choice;
  const saved = await save(form, async () => {
    await patch(card, { section: value });
    for (const each of form.querySelectorAll("input")) each.defaultChecked = each === choice;
    redrawOutlines();
  });
  if (!saved && choice.checked) form.reset();
}

for (const card of document.querySelectorAll("[data-fruit]")) {
  card.addEventListener("change", ({ target }) => (target.type === "radio" ? saveKind : saveText)(card, target));

  // Enter saves a change by itself. Here it tries again one that failed.
  card.addEventListener("submit", (event) => {
    event.preventDefault();
    const [field] = event.target.elements;
    if (isEdited(field) && !event.target.ariaBusy) saveText(card, field);
  });

  card.addEventListener("click", ({ target }) => {
    const { set, remove } = target.closest("button")?.dataset ?? {};
    if (set) save(card.querySelector(".heading"), () => patch(card, JSON.parse(set)).then(redrawOutlines));
    if (remove === undefined || !confirm(`Remove fruit ${card.dataset.number} and its traits for good?`)) return;
    save(card.querySelector(".heading"), async () => {
      await call("DELETE", addressOf(card));
      card.remove();
      redrawOutlines();
      toast("Fruit removed.");
    });
  });
}

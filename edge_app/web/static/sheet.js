// Shows how a sheet of weights was understood, and saves it only when that is confirmed.

const form = document.querySelector("#sheet");
const [file, preview, save] = ["[type=file]", ".preview", ".save"].map((s) => form?.querySelector(s));
const previewApi = form?.dataset.api;

const grams = (value) => (value === null ? "–" : value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 1 }));
const day = (iso) => new Date(iso).toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });

function rowOf({ number, weighed_on, dated, weight_g, others, estimate_g, earlier_g }) {
  const row = document.createElement("tr");
  const more = Object.entries(others).map(([name, value]) => `${name.replaceAll("_", " ")}: ${Number(value.toPrecision(6))}`);
  const remark = earlier_g === null || weight_g === null ? "" : earlier_g === weight_g ? "saved already" : `replaces ${grams(earlier_g)}`;
  const cells = [[number], [day(weighed_on), dated ? "" : "no date in the sheet"], [grams(weight_g), [remark, ...more].filter(Boolean).join("; ")], [grams(estimate_g && Number(estimate_g.toPrecision(3)))]];
  cells.forEach(([text, small], column) => {
    const cell = Object.assign(row.insertCell(), { textContent: text, className: column > 1 ? "numeric" : "" });
    if (small) cell.append(Object.assign(document.createElement("small"), { textContent: small }));
  });
  return row;
}

function show(rows) {
  preview.hidden = !rows;
  preview.querySelector("tbody").replaceChildren(...(rows ?? []).map(rowOf));
  form.querySelector(".read").hidden = Boolean(rows);
  save.textContent = `Save ${rows?.length} ${rows?.every((row) => row.weight_g) ? "weight" : "row"}${rows?.length === 1 ? "" : "s"}`;
  form.dataset.api = rows ? previewApi.replace("/preview", "") : previewApi;
}

file?.addEventListener("change", () => show(null));
form?.addEventListener("reset", () => show(null));
form?.addEventListener("answered", (event) => {
  if (!event.detail.items) return;
  event.preventDefault();
  show(event.detail.items);
  save.scrollIntoView({ block: "nearest" });
});

// The aiming view.

import { call, showProblem } from "./forms.js";

// Each view starts the camera afresh, so a forgotten page must not go on asking.
const AIM_FOR_MS = 5 * 60 * 1000;
const BETWEEN_VIEWS_MS = 1000;

async function showView(card) {
  const response = await call("POST", `/api/v1/cameras/${card.dataset.camera}/view`);
  const [figure, picture] = [card.querySelector("figure"), card.querySelector("img")];
  const [earlier, distance] = [picture.src, response.headers.get("Distance-M")];
  picture.src = URL.createObjectURL(await response.blob());
  URL.revokeObjectURL(earlier);
  figure.querySelector("figcaption").textContent =
    `${distance ? `The middle of the view is ${Math.round(100 * distance)} cm away.` : "There is no depth in the middle of the view."}` +
    " Line the rows up with the grid. These pictures are not stored.";
  figure.hidden = false;
}

for (const card of document.querySelectorAll(".camera")) {
  const button = card.querySelector(".aiming");
  let until = 0;
  let running = false;
  button.addEventListener("click", async () => {
    until = button.ariaPressed === "true" ? 0 : Date.now() + AIM_FOR_MS;
    button.ariaPressed = String(until > 0);
    if (running) return;
    running = true;
    while (Date.now() < until) {
      await showView(card).then(() => showProblem(card, ""), (error) => showProblem(card, error.message));
      await new Promise((done) => setTimeout(done, BETWEEN_VIEWS_MS));
    }
    running = false;
    button.ariaPressed = "false";
  });
  card.querySelector("form").addEventListener("submit", () => (until = 0));
}

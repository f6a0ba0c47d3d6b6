// Shows how the test notification fared at each address.

const form = document.querySelector("#test-notifications");
const outcomes = form?.querySelector("[role=status]");

function notice({ recipient, problem }) {
  const shown = form.querySelector(problem ? ".failed" : ".sent").content.cloneNode(true);
  const text = problem ? `Not sent to ${recipient}: ${problem}.` : `Sent to ${recipient}.`;
  shown.querySelector("div > div").textContent = text;
  return shown;
}

form?.addEventListener("submit", () => outcomes.replaceChildren());
form?.addEventListener("answered", (event) => {
  event.preventDefault();
  outcomes.replaceChildren(...event.detail.items.map(notice));
});

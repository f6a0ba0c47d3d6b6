// Reads out the day under the pointer, or the one that the arrow keys have reached.

for (const plot of document.querySelectorAll(".plot[data-readouts]")) {
  const readouts = JSON.parse(plot.dataset.readouts);
  const [dot, output] = [plot.querySelector(".dot"), plot.querySelector("output")];
  const nearest = (x) => {
    const gaps = readouts.map(([at]) => Math.abs(at - x));
    return gaps.indexOf(Math.min(...gaps));
  };
  const today = nearest(parseFloat(dot.style.left));
  let day = today;

  const show = (wanted, withWords = true) => {
    day = Math.max(0, Math.min(wanted, readouts.length - 1));
    const [x, y, words] = readouts[day];
    for (const each of [dot, output]) Object.assign(each.style, { left: `${x}%`, top: `${y}%` });
    output.style.translate = `${-x}% -150%`;
    output.value = withWords ? words : "";
  };
  const follow = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    show(nearest((100 * (clientX - left)) / width));
  };

  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("focus", () => show(day));
  plot.addEventListener("blur", () => show(today, false));
  plot.addEventListener("mouseleave", () => show(today, false));
  plot.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) show(day + step);
  });
}

// Typesets a deck, shrinks whatever does not fit its slide, and then starts reveal.js.

window.MathJax = {
  startup: { typeset: false },
  options: { enableMenu: false, menuOptions: { settings: { assistiveMml: false } } },
  svg: { fontCache: "local" }, // so that a formula survives being copied to the speaker's window
};

const SMALLEST = 16; // pixels of body text, on a slide that is 720 high

function overflows(frame) {
  const boxes = [frame, ...frame.querySelectorAll(".body, pre, .math.block, figure, figcaption")];
  return boxes.some((box) => box.clientHeight &&
    (box.scrollHeight > box.clientHeight + 2 || box.scrollWidth > box.clientWidth + 2));
}

// Leave room for any one of the folded answers to open.
function fit(frame) {
  let size = parseFloat(getComputedStyle(frame).fontSize);
  for (const folded of [null, ...frame.querySelectorAll("details")]) {
    if (folded) folded.open = true;
    while (size > SMALLEST && overflows(frame)) frame.style.fontSize = `${--size}px`;
    if (folded) folded.open = false;
  }
}

document.addEventListener("click", (event) => {
  const chosen = event.target.closest("summary")?.parentElement;
  for (const other of chosen?.parentElement.querySelectorAll("details") ?? []) {
    if (other !== chosen) other.open = false;
  }
});

// A slider keeps the arrow keys. It gives up the rest, such as those that a clicker sends.
document.addEventListener("keydown", (event) => {
  const own = /^(Arrow|Home|End|Tab|Shift)/.test(event.key);
  if (event.target.matches("input[type=range]") && !own) event.target.blur();
}, true);

window.addEventListener("load", async () => {
  await MathJax.startup.promise;
  const deck = document.querySelector(".reveal");
  const frames = [...deck.querySelectorAll(".frame")];
  MathJax.typeset(frames);
  frames.forEach(fit);
  deck.classList.remove("fitting");
  deck.querySelectorAll(".cnb-panel").forEach((panel) => (panel.dataset.preventSwipe = ""));

  // The notes hold most of the maths, so each slide's are typeset only when it is reached.
  for (const name of ["ready", "slidechanged"]) {
    deck.addEventListener(name, ({ currentSlide }) => {
      document.activeElement.blur();
      MathJax.typeset([currentSlide.querySelector(".notes")]);
    });
  }
  Reveal.initialize({
    width: 1280, height: 720, margin: 0, maxScale: 4, center: false, transition: "none",
    hash: true, slideNumber: "c/t", controlsTutorial: false, scrollActivationWidth: null,
    plugins: [RevealNotes],
  });
});

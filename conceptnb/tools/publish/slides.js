// Typesets a deck, shrinks whatever does not fit its slide, and then starts reveal.js.

window.MathJax = {
  startup: { typeset: false },
  options: { enableMenu: false, menuOptions: { settings: { assistiveMml: false } } },
  svg: { fontCache: "local" }, // so that a formula survives being copied to the speaker's window
};

const SMALLEST = 16; // pixels of body text, on a slide that is 720 high

function overflows(frame) {
  const boxes = [frame, ...frame.querySelectorAll(".body, .beside, pre, .math.block, figure, figcaption")];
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

// Every arrow turns the slide, since a clicker may send any. + and − move the slider last touched.
const STEPS = { "+": 1, "=": 1, "-": -1 };
let touched;
document.addEventListener("focusin", ({ target }) => target.matches("input") && (touched = target));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || /^(Tab|Shift)$/.test(event.key)) return;
  if (event.target.matches("input[type=range]")) {
    event.preventDefault();
    event.target.blur();
  }
  const sliders = [...document.querySelectorAll(".present input[type=range]")];
  const slider = sliders.includes(touched) ? touched : sliders[0];
  if (slider && event.key in STEPS) {
    slider.stepUp(STEPS[event.key]);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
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
    navigationMode: "linear", hash: true, slideNumber: "c/t", controlsTutorial: false, scrollActivationWidth: null,
    plugins: [RevealNotes],
  });
});

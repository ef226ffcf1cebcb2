{ // A block keeps these names apart from those of any script in the notebook's outputs.
// Each slider picks among pictures that were drawn in advance, the last slider varying fastest.
for (const figure of document.querySelectorAll(".explorer")) {
  const { sliders, pictures } = JSON.parse(figure.querySelector("script").textContent);
  figure.addEventListener("input", () => {
    let frame = 0;
    figure.querySelectorAll(".slider").forEach((row, i) => {
      const { labels } = sliders[i];
      const input = row.querySelector("input");
      const label = labels[input.valueAsNumber];
      row.querySelector("output").value = label;
      input.setAttribute("aria-valuetext", label);
      frame = frame * labels.length + input.valueAsNumber;
    });
    figure.querySelector("img").src = `data:image/webp;base64,${pictures[frame]}`;
  });
}

// Play runs a slider to its end, or from its start if it is there. Moving it by hand stops that.
const STEP_MILLISECONDS = 400;
for (const button of document.querySelectorAll(".play")) {
  const input = button.nextElementSibling;
  let timer = null;
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.setAttribute("aria-pressed", false);
  };
  const step = () => {
    input.value = input.value === input.max ? 0 : input.valueAsNumber + 1;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    if (input.value === input.max) stop();
  };
  button.addEventListener("click", () => {
    if (timer) return stop();
    timer = setInterval(step, STEP_MILLISECONDS);
    button.setAttribute("aria-pressed", true);
    step();
  });
  input.addEventListener("input", (event) => event.isTrusted && stop());
}

function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// A picture that had to shrink grows at a tap. It stays in place, beside its sliders.
const LEGIBLE_SCALE = 0.85;
for (const picture of document.querySelectorAll("main img:not(a img, table img)")) {
  const frame = create("span", { className: "frame" });
  const button = create("button", { className: "enlarge", type: "button", hidden: true });
  picture.before(frame, button);
  frame.append(picture);
  const update = () => {
    const enlarged = frame.classList.contains("enlarged");
    const fullWidth = Number(picture.getAttribute("width")) || picture.naturalWidth;
    const shrunk = picture.width < LEGIBLE_SCALE * fullWidth;
    button.hidden = !enlarged && !shrunk;
    button.textContent = enlarged ? "Scroll sideways, or tap to shrink" : "Tap to enlarge";
  };
  const toggle = (share) => {
    if (button.hidden) return;
    frame.classList.toggle("enlarged");
    frame.scrollLeft = share * picture.width - frame.clientWidth / 2;
    update();
  };
  picture.addEventListener("click", (event) => toggle(event.offsetX / picture.width));
  button.addEventListener("click", () => toggle(0));
  new ResizeObserver(update).observe(picture);
}

// Whatever is too wide scrolls by itself, and says so: a formula that is cut can look complete.
function cueScrolling(box) {
  const cue = create("span", { className: "cue", hidden: true, ariaHidden: "true" });
  box.after(cue);
  const update = () => {
    const beyond = box.scrollWidth - box.clientWidth;
    cue.hidden = beyond < 2; // Widths are rounded to whole pixels.
    cue.textContent = beyond - box.scrollLeft < 2 ? "← scroll back" : "scroll for more →";
    box.toggleAttribute("data-cut", !cue.hidden);
    if (cue.hidden) box.removeAttribute("tabindex");
    else box.tabIndex = 0;
  };
  box.addEventListener("scroll", update);
  new ResizeObserver(update).observe(box);
}

addEventListener("load", async () => {
  await MathJax.startup.promise;
  const main = document.querySelector("main");
  for (const formula of main.querySelectorAll(".math:not(.display)")) {
    // One that would have to shrink a lot to fit in a line gets a line of its own.
    const width = formula.querySelector("svg")?.width.baseVal.value;
    if (LEGIBLE_SCALE * width > main.clientWidth) formula.classList.add("display");
  }
  for (const svg of main.querySelectorAll(".math.display mjx-container > svg")) {
    svg.style.setProperty("--width", svg.getAttribute("width"));
  }
  main.querySelectorAll("pre, table, .rich, .math.display").forEach(cueScrolling);
  document.body.classList.add("ready");
});

// An exercise makes no sense without its code, so that stays.
const fold = document.getElementById("fold");
fold.addEventListener("click", () => {
  const show = fold.textContent === "Show code";
  for (const code of document.querySelectorAll(".cell:not(.exercise) > .code")) code.open = show;
  fold.textContent = show ? "Hide code" : "Show code";
});

// Browsers break a line after a formula, which would strand its comma on the next one.
for (const formula of document.querySelectorAll(".math:not(.display)")) {
  const text = formula.nextSibling;
  const marks = text instanceof Text && text.data.match(/^[.,;:?!)]+/);
  if (!marks) continue;
  text.splitText(marks[0].length);
  const both = create("span", { className: "unbroken" });
  formula.before(both);
  both.append(formula, text);
}

// The contents stay open where the margin has room for them.
const wide = matchMedia("(min-width: 78rem)");
wide.onchange = () => document.querySelector(".contents details")?.toggleAttribute("open", wide.matches);
wide.onchange();

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll(":is(.prose details, .about):not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((d) => (d.open = false)), { once: true });
});
}

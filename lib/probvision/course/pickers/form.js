// The form of chooser.py. The kernel holds every value; this draws them and reports changes.
// Names from the reader's files are only ever set as text.

const CHUNK_BYTES = 4_000_000; // The server refuses a message of over 10 MB.
const PREVIEW = { width: 560, height: 360 };
const LARGE_PREVIEW = { width: 720, height: 600 }; // for many small boxes
const LEAST_DRAG = 4; // pixels on the screen; less is a click

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const row = (...children) => element("div", { className: "line" }, ...children);
const hint = (text) => element("span", { className: "hint" }, text);

function list(control, blank, set) {
  const select = element("select", { ariaLabel: control.name }, new Option(blank, ""));
  for (const option of control.options ?? []) select.append(new Option(option, option));
  const wanted = String(control.value ?? "").toLowerCase();
  const names = control.options ?? [];
  select.value = names.includes(control.value)
    ? control.value
    : (names.find((name) => name.toLowerCase() === wanted) ?? "");
  select.onchange = () => set(select.value);
  return select;
}

function numberInputs(name, labels, values, set) {
  const inputs = labels.map((label, index) =>
    element("input", { type: "number", step: "any", value: values?.[index] ?? 0, ariaLabel: `${name} ${label}` }),
  );
  const apply = () => set(inputs.map((input) => Number(input.value)));
  for (const input of inputs) input.onkeydown = (event) => event.key === "Enter" && apply();
  const labelled = inputs.map((input, index) => element("label", {}, `${labels[index]} `, input));
  return row(...labelled, element("button", { onclick: apply }, "Use these"));
}

function uploadButton(text, properties, send) {
  const input = element("input", { type: "file", hidden: true, ...properties });
  input.onchange = async () => {
    await send([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  };
  return element("span", {}, element("button", { onclick: () => input.click() }, text), input);
}

function position(outline, box, units) {
  const sides = ["left", "top", "width", "height"];
  box.forEach((value, index) => (outline.style[sides[index]] = `${(100 * value) / units[index % 2]}%`));
}

function dragArea(control, set, room = PREVIEW) {
  const [width, height] = control.size;
  const units = control.shares ? [1, 1] : control.size;
  const zoom = Math.min(room.width / width, room.height / height);
  const alt = `The picture on which to drag ${control.name}`;
  const picture = element("img", { src: control.picture, alt, draggable: false });
  picture.style.width = `${width * zoom}px`;
  picture.style.aspectRatio = `${width} / ${height}`;
  const outline = element("div", { className: "outline", hidden: true });
  const area = element("div", { className: "canvas" }, picture, outline);

  function draw(box) {
    outline.hidden = !box;
    if (box) position(outline, box, units);
  }

  function place(event) {
    const bounds = picture.getBoundingClientRect();
    const shares = [(event.clientX - bounds.left) / bounds.width, (event.clientY - bounds.top) / bounds.height];
    return shares.map((share, axis) => Math.min(Math.max(share, 0), 1) * units[axis]);
  }

  function boxBetween([x0, y0], [x1, y1]) {
    const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    return box.map((value) => Number(value.toFixed(control.shares ? 3 : 0)));
  }

  area.onpointerdown = (down) => {
    if (down.button !== 0 || down.target.matches("button")) return;
    down.preventDefault();
    const start = place(down);
    area.setPointerCapture(down.pointerId);
    area.onpointermove = (move) => draw(boxBetween(start, place(move)));
    area.onpointerup = area.onpointercancel = (up) => {
      area.onpointermove = area.onpointerup = area.onpointercancel = null;
      const distance = Math.min(Math.abs(up.clientX - down.clientX), Math.abs(up.clientY - down.clientY));
      if (up.type === "pointerup" && distance >= LEAST_DRAG) set(boxBetween(start, place(up)));
      else draw(control.box);
    };
  };
  draw(control.box);
  return area;
}

// One picture of a folder, with its boxes. The kernel stores each change and sends the page back,
// so a box that is on show has been saved.
function boxEditor(control, set, model) {
  const turner = row();
  const sheet = element("div");
  const summary = element("div", { className: "hint", role: "status" });
  const button = (text, onclick, properties) => element("button", { onclick, ...properties }, text);
  let shown = {};
  let area;

  function show(page) {
    const ask = (action, more) => model.send({ name: control.name, request: { action, picture: page.name, ...more } });
    const place = page.names.indexOf(page.name);
    const turn = (by) => () => ask("show", { picture: page.names.at((place + by) % page.names.length) });
    const count = page.boxes ? `${page.boxes.length || "no"} boxed` : "not used yet";
    turner.replaceChildren(
      button("Previous", turn(-1)),
      button("Next", turn(1)),
      button("No object here", () => ask("empty"), { disabled: Boolean(page.boxes) }),
      element("span", {}, `${place + 1} of ${page.names.length}, ${page.name}: ${count}`),
    );
    // The same picture keeps its element, so that an answer cannot break off the next drag.
    if (page.name !== shown.name) {
      const add = (box) => ask("add", { box });
      area = page.picture ? dragArea({ ...page, name: control.name }, add, LARGE_PREVIEW) : hint(page.trouble);
      sheet.replaceChildren(area);
    }
    shown = page;
    area.querySelectorAll(".saved").forEach((outline) => outline.remove());
    area.querySelector(".outline")?.setAttribute("hidden", "");
    for (const box of (page.picture && page.boxes) || []) {
      const remove = button("×", () => ask("remove", { box }), { ariaLabel: `Remove the box at ${box[0]}, ${box[1]}` });
      const outline = element("div", { className: "outline saved" }, remove);
      position(outline, box, page.size);
      area.append(outline);
    }
    summary.textContent = `Boxes saved in ${page.file}: ${page.total}`;
  }

  model.on("msg:custom", ({ name, answer, refusal }) => {
    if (name !== control.name) return;
    if (answer) show(answer);
    else summary.textContent = `That was not saved. ${refusal}`;
  });
  show(control.page);
  const advice = hint("Or drag a box round every one of the objects in each picture that you use.");
  return element("div", {}, advice, turner, sheet, row(button("Use these boxes", () => set(null)), summary));
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Each result comes with a fresh form, perhaps in the middle of the next stroke. These outlive it.
let tool = "box";
let unfinished = null;

// A sheet over the box's picture, which takes the pointer while a brush is chosen.
function strokeSheet({ size, brush, strokes }, add) {
  const sheet = shape("svg", { viewBox: `0 0 ${size.join(" ")}`, "stroke-width": brush });
  // The first point is doubled, so that a click shows as a dot.
  const line = (kind, points) => shape("polyline", { class: kind, points: [points[0], ...points].join(" ") });
  for (const stroke of strokes) {
    const [kind, ...numbers] = stroke.toLowerCase().split(/[\s,]+/);
    const points = numbers.join(" ").match(/\S+ \S+/g);
    if (points) sheet.append(line(kind === "object" ? kind : "background", points));
  }
  if (unfinished) sheet.append(unfinished);

  sheet.onpointerdown = (down) => {
    down.stopPropagation();
    if (down.button !== 0) return;
    down.preventDefault();
    const bounds = sheet.getBoundingClientRect();
    const place = (event) =>
      [(event.clientX - bounds.left) / bounds.width, (event.clientY - bounds.top) / bounds.height].map((share, axis) =>
        Math.round(Math.min(Math.max(share, 0), 1) * size[axis]),
      );
    const points = [place(down)];
    const drawn = line(tool, points);
    unfinished = drawn;
    sheet.append(drawn);

    function extend(event, least) {
      const [x, y] = place(event);
      const [lastX, lastY] = points.at(-1);
      if (Math.hypot(x - lastX, y - lastY) <= least) return;
      points.push([x, y]);
      drawn.setAttribute("points", points.join(" "));
    }

    const listening = new AbortController();
    function finish(event) {
      listening.abort();
      unfinished = null;
      if (event.type === "pointerup") extend(event, 0);
      add(`${tool} ${points.join(" ")}`);
    }
    const options = { signal: listening.signal, capture: true };
    window.addEventListener("pointermove", (move) => extend(move, brush), options);
    window.addEventListener("pointerup", finish, options);
    window.addEventListener("pointercancel", finish, options);
  };
  return sheet;
}

const CONTROLS = {
  File(control, set, upload) {
    const buttons = [];
    if (control.accept.length) buttons.push(uploadButton("Upload a file…", {}, upload));
    if (control.folders) buttons.push(uploadButton("Upload a folder…", { webkitdirectory: true }, upload));
    const typed = element("input", {
      type: "text",
      value: control.value ?? "",
      placeholder: "or paste a path, and press Enter",
      ariaLabel: `${control.name} path`,
      onchange: () => set(typed.value || null),
    });
    const elsewhere = control.value && !control.options.includes(control.value);
    const options = elsewhere ? [control.value, ...control.options] : control.options;
    return row(...buttons, list({ ...control, options }, control.blank ?? "the example", (value) => set(value || null)), typed);
  },

  Box(control, set) {
    if (!control.picture) return hint("Choose a picture first.");
    const typed = numberInputs(control.name, ["x", "y", "width", "height"], control.box, set);
    const exact = element("details", {}, element("summary", { className: "hint" }, "or type it"), typed);
    return element("div", {}, hint("Drag a box on the picture."), dragArea(control, set), exact);
  },

  Boxes(control, set, upload, model) {
    const file = CONTROLS.File({ ...control, blank: "those drawn here" }, set, upload);
    if (control.page) return element("div", {}, file, boxEditor(control, set, model));
    return element("div", {}, file, hint(control.trouble ?? (control.value ? "" : "To draw, choose a folder first.")));
  },

  Strokes(control, set, upload, model, form) {
    const area = form.querySelector(".canvas");
    if (!area || !control.strokes) return hint("Choose a picture first.");
    area.append(strokeSheet(control, (add) => set({ add })));
    const tools = { box: "Drag the box", object: "Mark object", background: "Mark background" };
    const buttons = Object.entries(tools).map(([value, text]) =>
      element("button", { value, onclick: () => pick(value) }, text),
    );
    function pick(chosen) {
      tool = chosen;
      area.dataset.tool = tool;
      for (const button of buttons) button.ariaPressed = button.value === tool;
    }
    // A new picture needs a box first.
    pick(model.get("controls").some(({ box }) => box) ? tool : "box");
    const undo = element("button", { onclick: () => set({ undo: true }) }, "Undo a stroke");
    return row(...buttons, undo);
  },

  SaveAs({ name, value, hint: placeholder }, set) {
    const input = element("input", { type: "text", value: value ?? "", placeholder, ariaLabel: name });
    const save = () => set(input.value.trim() || placeholder);
    input.onkeydown = (event) => event.key === "Enter" && save();
    return row(input, element("button", { onclick: save }, "Save"));
  },

  Column: (control, set) => (control.options ? list(control, control.blank, set) : hint("Choose a table first.")),
  Class: (control, set) => CONTROLS.Column(control, set),

  Columns(control, set) {
    if (!control.options) return hint("Choose a table first.");
    const given = Array.isArray(control.value) ? control.value : String(control.value ?? "").split(",");
    const ticked = new Set([control.value, ...given].map((name) => String(name).trim().toLowerCase()));
    const onchange = () => set(control.options.filter((_, index) => boxes[index].checked));
    const boxes = control.options.map((name) =>
      element("input", { type: "checkbox", checked: ticked.has(name.toLowerCase()), onchange }),
    );
    const labelled = boxes.map((box, index) => element("label", {}, box, ` ${control.options[index]}`));
    return element("div", { className: "line ticks", role: "group", ariaLabel: control.name }, ...labelled);
  },

  Number({ name, value, min, max, step }, set) {
    const input = element("input", { type: "number", min, max, step, value, ariaLabel: name });
    input.onchange = () => set(Number(input.value));
    return row(input);
  },

  Numbers: (control, set) => numberInputs(control.name, control.labels, control.value, set),

  Flag({ name, value }, set) {
    const input = element("input", { type: "checkbox", checked: value, ariaLabel: name });
    input.onchange = () => set(input.checked);
    return row(input);
  },

  YesOrNo: (control, set) => list(control, control.blank, (value) => set(value || null)),

  Text({ name, value, hint: placeholder }, set) {
    const input = element("input", { type: "text", value: value ?? "", placeholder, ariaLabel: name });
    input.onchange = () => set(input.value || null);
    return row(input);
  },
};

// Send files a chunk at a time, each once the kernel has stored the one before.
async function sendFiles(model, name, files, report) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  let sent = 0;
  for (const file of files) {
    for (let start = 0; start === 0 || start < file.size; start += CHUNK_BYTES) {
      report(`Uploading… ${Math.round((100 * sent) / (total || 1))}%`);
      const chunk = await file.slice(start, start + CHUNK_BYTES).arrayBuffer();
      const first = file === files[0] && start === 0;
      const last = file === files.at(-1) && start + CHUNK_BYTES >= file.size;
      const reply = await new Promise((resolve) => {
        const listener = (message) => {
          if (message.name) return; // an answer to a control
          model.off("msg:custom", listener);
          resolve(message);
        };
        model.on("msg:custom", listener);
        model.send({ name, file: file.webkitRelativePath || file.name, first, last }, undefined, [chunk]);
      });
      if (reply.error) return report(reply.error);
      sent += chunk.byteLength;
    }
  }
}

// Each result comes with a fresh form. Keep the keyboard's place from one to the next.
let focused = -1;
const fieldsOf = (form) => [...form.querySelectorAll("input, select")];

function render({ model, el }) {
  const form = element("div", { className: "probvision-form" });
  form.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes typing for commands
  form.addEventListener("keydown", (event) => {
    // JupyterLab cancels what Enter would do in a field, which is to accept what was typed.
    if (event.key === "Enter" && event.target.matches("input")) event.target.blur();
    if (event.key === "Enter" && event.target.matches("button, summary")) {
      event.preventDefault();
      event.target.click();
    }
  });
  const status = element("div", { className: "status", role: "status" });
  const report = (text) => (status.textContent = text);

  for (const control of model.get("controls")) {
    const set = (value) => {
      focused = fieldsOf(form).indexOf(document.activeElement);
      model.send({ name: control.name, value });
    };
    const upload = (files) => sendFiles(model, control.name, files, report).catch((error) => report(String(error)));
    const drawn = CONTROLS[control.type](control, set, upload, model, form);
    form.append(element("span", { className: "name" }, control.name), drawn);
  }
  const parameters = model.get("parameters");
  const copy = element("button", { onclick: () => navigator.clipboard.writeText(parameters) }, "Copy");
  const keep = row(hint("Saving in Jupyter keeps this choice. Elsewhere, paste it into the cell of parameters."), copy);
  form.append(element("span"), element("div", {}, element("pre", {}, parameters), keep), status);

  report(model.get("status"));
  model.on("change:status", () => report(model.get("status")));
  // When its kernel goes, the form would still take clicks, and do nothing.
  for (const event of ["comm_live_update", "comm:close"]) {
    model.on(event, () => form.replaceChildren(hint("Run this cell again to bring back the form.")));
  }
  el.append(form);
  const field = fieldsOf(form)[focused];
  focused = -1;
  setTimeout(() => field?.focus({ preventScroll: true }), 50);
}

export default { render };

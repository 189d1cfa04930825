// Draws the report from its JSON. Names from the trace only ever become text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const grouped = (number) => number.toLocaleString("en");
const amount = (number, unit) => `${grouped(number)} ${unit}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;

// Shows the lines that `describe` gives for whatever in `area` is under the pointer.
function addTip(area, describe) {
  const tip = byId("tip");
  area.addEventListener("mouseleave", () => (tip.hidden = true));
  area.addEventListener("mousemove", (event) => {
    const lines = describe(event);
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(...lines.filter(Boolean).map((line) => element("p", "", line)));
    tip.style.left = "0";
    const { clientWidth, clientHeight } = document.documentElement;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${Math.min(event.clientY + 18, clientHeight - tip.offsetHeight - 8)}px`;
  });
}

const selection = data.selection.map(({ option, value }) => `--${option} ${/\s/.test(value) ? `'${value}'` : value}`).join(" ");

function drawHeader() {
  document.title = `${data.input} – corewalk`;
  byId("input").textContent = data.input === "-" ? "standard input" : data.input;
  byId("version").textContent = data.version;
  const figures = [
    ["Instructions", data.instructions],
    ["Cycles", data.cycles],
    ["Samples", data.samples],
    ["Functions", data.function_count],
    ["Sources", data.sources.length],
    ["Gaps", data.gaps, data.gaps ? "loss" : ""],
  ];
  for (const [name, number, className] of figures) {
    if (number === undefined) continue;
    const value = element("dd", className, grouped(number));
    byId("figures").append(element("div", "", element("dt", "", name), value));
  }
  byId("selection").textContent = selection && `Only what is selected by ${selection}`;
}

// The flame graph

// One tree for all threads. Each node starts where the sibling before it ends.
function buildTree() {
  const add = (parent, node) => {
    const before = parent.children.at(-1);
    const start = before ? before.start + before.total : parent.start;
    parent.children.push(Object.assign(node, { parent, start, depth: parent.depth + 1, children: [] }));
    return node;
  };
  const root = { name: "all", total: data.instructions, cycles: data.cycles, start: 0, depth: 0, children: [] };
  for (const tree of data.trees) {
    const hasRow = tree.name !== null || data.trees.length > 1;
    const row = { name: tree.name ?? "other threads", total: tree.total, cycles: tree.cycles };
    const path = [hasRow ? add(root, row) : root];
    for (const [depth, routine, total, self, calls, cycles] of tree.nodes) {
      const [name, module] = data.routines[routine];
      path[depth + 1] = add(path[depth], { name, module, total, self, calls, cycles, isRoutine: true });
    }
  }
  return root;
}

const root = buildTree();
const nodeOf = new WeakMap();
let zoomed = root;

// Each module has a family of colours, the busiest the warmest, and each name a shade of it.
const modules = [...new Set([...data.functions.map((row) => row.routine), ...data.routines].map(([, module]) => module))];
function colourOf(node) {
  if (!node.isRoutine) return "#d5d8dc";
  if (node.module === null) return "#cfc0ee";
  let hash = 0;
  for (const character of node.name) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1) >>> 0;
  const hues = [30, 192, 105, 335, 222, 62];
  const hue = hues[modules.indexOf(node.module) % hues.length] + (hash >>> 27) - 16;
  return `hsl(${hue} ${hue < 60 ? 88 : 55}% ${71 + ((hash >>> 20) % 9)}%)`;
}

function isMatch(node) {
  const query = byId("search").value.trim().toLowerCase();
  return query !== "" && node.isRoutine === true && node.name.toLowerCase().includes(query);
}

const matched = (node) => (isMatch(node) ? node.total : sum(node.children.map(matched)));

function drawFlame() {
  const flame = byId("flame");
  const pixels = flame.clientWidth;
  const frames = document.createDocumentFragment();
  let rows = 0;
  const draw = (node, left, width) => {
    const frame = element("button", "frame", width * pixels > 30 ? node.name : "");
    frame.classList.toggle("outer", node.depth < zoomed.depth);
    frame.classList.toggle("match", isMatch(node));
    frame.setAttribute("aria-label", node.name);
    frame.style.cssText = `left:${100 * left}%;width:${100 * width}%;--depth:${node.depth};--colour:${colourOf(node)}`;
    nodeOf.set(frame, node);
    frames.append(frame);
    rows = Math.max(rows, node.depth + 1);
  };
  const drawWithin = (node) => {
    const width = node.total / zoomed.total;
    if (width * pixels < 1.5) return;
    draw(node, (node.start - zoomed.start) / zoomed.total, width);
    node.children.forEach(drawWithin);
  };
  drawWithin(zoomed);
  for (let node = zoomed.parent; node; node = node.parent) draw(node, 0, 1);
  flame.replaceChildren(frames);
  flame.style.setProperty("--rows", rows);

  const searching = byId("search").value.trim() !== "";
  flame.classList.toggle("searching", searching);
  byId("matches").textContent = searching ? `${percent(matched(root), root.total)} matched` : "";
  byId("reset").disabled = zoomed === root;
}

function zoom(node) {
  zoomed = node;
  drawFlame();
}

function search(text) {
  byId("search").value = text;
  drawFlame();
}

function describeNode(node) {
  return [
    node.name,
    node.module,
    `${amount(node.total, "instruction")}, ${percent(node.total, root.total)} of all`,
    node.isRoutine && `${grouped(node.self)} of them its own, in ${amount(node.calls, "call")}`,
    node.cycles && amount(node.cycles, "cycle"),
  ];
}

function startFlame() {
  const flame = byId("flame");
  const omitted = data.least_total > 1 ? ` Those under ${grouped(data.least_total)} instructions are not drawn.` : "";
  byId("flame-note").textContent = `Width is instructions. Click a frame to zoom.${omitted}`;
  flame.addEventListener("click", (event) => {
    if (!nodeOf.has(event.target)) return;
    zoom(nodeOf.get(event.target));
    flame.firstChild.focus({ preventScroll: true });
  });
  addTip(flame, (event) => nodeOf.has(event.target) && describeNode(nodeOf.get(event.target)));
  byId("reset").addEventListener("click", () => zoom(root));
  byId("search").addEventListener("input", drawFlame);
  addEventListener("resize", drawFlame);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      zoomed = root;
      search("");
    } else if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  });
  drawFlame();
}

// Activity

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// From each gap up to the next instruction, or to the end, nothing is known of a source.
function lostSpans(source) {
  const spans = [];
  source.gaps.forEach((count, bin) => {
    if (!count || bin < spans.at(-1)?.[1]) return;
    const end = source.instructions.findIndex((ran, later) => later > bin && ran);
    spans.push([bin, end < 0 ? Infinity : end]);
  });
  return spans;
}

// Positions count from `axis.origin`, since timestamps do not fit a double.
function drawLane(source, axis) {
  const start = Number(BigInt(source.origin) - axis.origin);
  const x = (bin) => ((1000 * (start + bin * source.width)) / axis.length).toFixed(2);
  const y = (count) => (count ? 96 - (88 * count) / source.width / axis.peak : 100).toFixed(1);
  const steps = source.instructions.map((count, bin) => `V${y(count)}H${x(bin + 1)}`);
  const ticks = source.gaps.map((count, bin) => (count ? `M${x(bin + 0.5)} 0V100` : ""));
  const lost = source.has_timestamps ? lostSpans(source) : [];
  const shades = lost.map(([from, to]) => `M${x(from + 0.5)} 0V100H${to === Infinity ? 1000 : x(to)}V0Z`);
  const chart = shape("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" });
  chart.append(
    shape("path", { class: "ran", d: `M${x(0)} 100${steps.join("")}V100Z` }),
    shape("path", { class: "lost", d: shades.join("") }),
    shape("path", { class: "gap", d: ticks.join("") }),
  );
  addTip(chart, (event) => {
    const box = chart.getBoundingClientRect();
    const bin = Math.floor((((event.clientX - box.left) / box.width) * axis.length - start) / source.width);
    if (!(bin in source.instructions)) return null;
    return [
      `${axis.label(start + bin * source.width)} to ${axis.label(start + (bin + 1) * source.width)}`,
      amount(source.instructions[bin], "instruction"),
      source.gaps[bin] && amount(source.gaps[bin], "gap"),
    ];
  });
  const detail = source.cpu === undefined ? source.protocol : `${source.protocol}, cpu ${source.cpu}`;
  byId("lanes").append(
    element("div", "", `id ${source.id}`, element("small", "", detail)),
    chart,
    element("div", "sum", grouped(sum(source.instructions))),
  );
}

function unitOf(source, origin) {
  if (!source.has_timestamps)
    return {
      note: "By offset in the input, since the trace lacks timestamps.",
      label: (position) => `0x${(origin + BigInt(position)).toString(16)}`,
    };
  if (!data.counts_nanoseconds) return { note: `Over time, in ticks from timestamp ${origin}.`, label: grouped };
  return {
    note: `Over time, from ${(Number(origin) / 1e9).toFixed(6)} s on perf's clock.`,
    label: (position) => `${grouped(position / 1e6)} ms`,
  };
}

function drawActivity(sources) {
  const origin = sources.map((source) => BigInt(source.origin)).reduce((a, b) => (a < b ? a : b));
  const end = (source) => Number(BigInt(source.origin) - origin) + source.width * source.gaps.length;
  const axis = {
    origin,
    length: Math.max(...sources.map(end)),
    peak: Math.max(...sources.map((source) => Math.max(...source.instructions) / source.width)),
    ...unitOf(sources[0], origin),
  };
  byId("activity-note").textContent = axis.note;
  for (const source of sources) drawLane(source, axis);
  const marks = [0, 1, 2, 3, 4].map((quarter) => axis.label(Math.round((axis.length * quarter) / 4)));
  byId("lanes").append(element("div", "axis", ...marks.map((mark) => element("span", "", mark))));
}

// The hottest functions

// [heading, member, the whole that it is also shown as a share of]
const columns = [
  data.instructions && ["Self", "self", data.instructions],
  data.instructions && ["Total", "total", data.instructions],
  data.cycles && ["Self cycles", "self_cycles"],
  data.samples && ["Samples", "samples", data.samples],
  data.instructions && ["Calls", "calls"],
].filter(Boolean);

function button(label, action) {
  const made = element("button", "", label);
  made.addEventListener("click", action);
  return made;
}

function functionRow(row) {
  const [name, module] = row.routine;
  const find = () => {
    search(name);
    byId("flame-section").scrollIntoView({ block: "nearest" });
  };
  const cells = [element("td", "", button(name, find), element("small", "", module ?? ""))];
  cells[0].title = name;
  for (const [, member, whole] of columns) {
    cells.push(element("td", "", grouped(row[member])));
    if (!whole) continue;
    cells.push(element("td", "share", percent(row[member], whole)));
    cells.at(-1).style.setProperty("--share", percent(row[member], whole));
  }
  return element("tr", "", ...cells);
}

function drawFunctions(order) {
  const headings = columns.map(([heading, member, whole]) => {
    const cell = element("th", "", button(heading, () => drawFunctions(member)));
    cell.colSpan = whole ? 2 : 1;
    if (member === order) cell.setAttribute("aria-sort", "descending");
    return cell;
  });
  const rows = [...data.functions].sort((a, b) => b[order] - a[order]);
  byId("functions").replaceChildren(
    element("thead", "", element("tr", "", element("th", "", "Function"), ...headings)),
    element("tbody", "", ...rows.map(functionRow)),
  );
  if (rows.length < data.function_count)
    byId("functions-note").textContent = `The ${rows.length} that ran most, of ${grouped(data.function_count)}.`;
}

function drawFindings() {
  const notes = [
    selection && {
      code: "selection",
      message: `Only what ${selection} selects is counted.`,
      advice: "The number of gaps and the other findings cover all that was decoded.",
    },
    data.interrupted && { code: "interrupted", message: "Decoding was stopped before the end of the input." },
    ...data.limits.map((text) => ({ code: "limit", message: `${text[0].toUpperCase()}${text.slice(1)}.` })),
  ];
  const items = [...notes.filter(Boolean), ...data.findings].map(({ code, message, advice }) =>
    element("li", "", element("code", "", code), element("p", "", message), element("p", "advice", advice ?? "")),
  );
  const nothing = data.functions.length ? "Nothing to report." : "The trace holds no instructions.";
  byId("findings").append(...(items.length ? items : [element("li", "sound", nothing)]));
}

byId("flame-section").hidden = !data.instructions;
byId("activity-section").hidden = !data.sources.length;
byId("functions-section").hidden = !data.functions.length;
byId("findings-section").classList.toggle("alone", !data.functions.length);
drawHeader();
drawFindings();
if (data.sources.length) drawActivity(data.sources);
if (data.functions.length) drawFunctions(columns[0][1]);
if (data.instructions) startFlame();

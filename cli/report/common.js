// The data, and what all parts of the page share. Names from the trace only ever become text.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const summary = data.summary;

// A routine is a function or an exception. The first ones have counts, in `row`.
const routines = data.routines.map(([name, module, full], place) => ({
  name,
  module,
  full: full ?? name,
  place,
  callers: [],
  callees: [],
  lines: [],
}));
const functions = data.functions.map(([self, total, calls, cycles, samples, callers, callees, isPartial], place) =>
  Object.assign(routines[place], { row: { self, total, calls, cycles, samples, callers, callees, isPartial } }),
);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Overloads and the instances of a template share a short name. Each gets as its `variant` the rest
// of its full name, from the word at which that parts from the one most like it.
for (const alike of groupBy(routines, (routine) => `${routine.module} ${routine.name}`).values()) {
  alike.sort((a, b) => (a.full < b.full ? -1 : +(a.full > b.full)));
  alike.forEach((routine, index) => {
    const shared = (other) => {
      let length = 0;
      while (other && length < routine.full.length && routine.full[length] === other.full[length]) length++;
      return length;
    };
    let start = Math.max(shared(alike[index - 1]), shared(alike[index + 1]));
    if (alike.length === 1 || routine.full === routine.name) return;
    while (start && /\w/.test(routine.full[start - 1])) start--;
    routine.variant = `${start ? "…" : ""}${routine.full.slice(start)}`;
  });
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const greatest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const clamp = (number, least, most) => Math.max(least, Math.min(most, number));
const numberFormat = new Intl.NumberFormat("en");
const grouped = (number) => numberFormat.format(number);
const amount = (number, unit) => `${grouped(number)} ${unit}${number === 1 ? "" : "s"}`;
const quoted = (word) => (/^[\w.,:/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// Only nothing is 0%, and only the whole is 100%.
function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 0.005) return "<0.01%";
  return `${(part < whole ? Math.min(share, 99.99) : share).toFixed(2)}%`;
}

function nanoseconds(time, digits = 3) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([least]) => time >= least) ?? [1, "ns"];
  return `${Number((time / size).toPrecision(digits))} ${unit}`;
}

// For a table, whose heading or note gives the unit, and for a sentence.
const duration = (time) => (data.unit === "ns" ? nanoseconds(time) : grouped(time));
const durationWithUnit = (time) => (data.unit === "ns" ? nanoseconds(time) : amount(time, data.unit.slice(0, -1)));

const sourceName = ({ id, cpu }) => (cpu === undefined ? `id ${id}` : `cpu ${cpu}`);

const pageStyle = getComputedStyle(document.documentElement);
const sliceFont = `11.5px ${pageStyle.getPropertyValue("--code")}`;
const characterPixels = Object.assign(document.createElement("canvas").getContext("2d"), { font: sliceFont }).measureText("m").width;

// The label of a frame or a slice that is so many pixels wide.
function labelIn(pixels, name) {
  const characters = Math.floor((pixels - 7) / characterPixels);
  return characters < 3 ? "" : fitted(name, characters);
}

function hashOf(text) {
  let hash = 0;
  for (const character of text) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1) >>> 0;
  return hash;
}

// Each module has a family of colours, the busiest the warmest, and each name a shade of it.
const modules = [...new Set(routines.map((routine) => routine.module).filter(Boolean))];
function colourOf(routine) {
  if (!routine || routine.name === "[switched out]") return "#d5d8dc";
  const hash = hashOf(routine.name);
  const family = routine.module === null ? 265 : [30, 192, 105, 335, 222, 62][modules.indexOf(routine.module) % 6];
  const hue = family + (hash >>> 27) - 16;
  return `hsl(${hue} ${hue < 60 ? 88 : 55}% ${71 + ((hash >>> 20) % 9)}%)`;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === ""));
  return made;
}

const note = (text) => element("p", "note", text);

function button(label, action) {
  const made = element("button", "", label);
  made.addEventListener("click", action);
  return made;
}

// A name in so many characters. Its scopes go first, so that the method stays.
function fitted(name, characters) {
  if (name.length <= characters) return name;
  const method = name.split("::").at(-1);
  if (method.length < characters) return `…${name.slice(1 - characters)}`;
  return method.length === characters ? method : `${method.slice(0, characters - 1)}…`;
}

// The same for a table's names and paths, whose room only the browser knows.
const cutToFit = (text) => element("span", /::|[/\\]/.test(text) ? "cut scoped" : "cut", element("bdi", "", text));

function routineCell(routine, action = () => chooseFunction(routine), aside = routine.variant) {
  const module = modules.length > 1 && routine.module;
  const link = button(cutToFit(routine.name), action);
  link.title = routine.full;
  link.dataset.routine = routine.place;
  return element("td", "name", element("div", "", link, element("small", "", [aside, module].filter(Boolean).join("  "))));
}

const numberCell = (text, className = "") => element("td", className, text);

function shareCell(part, whole, text = percent(part, whole)) {
  const cell = numberCell(text, "share");
  cell.style.setProperty("--share", `${whole ? (100 * part) / whole : 0}%`);
  return cell;
}

// Tab stops at only one of a table's rows, and the arrows move between them.
function fillTable(table, headings, rows) {
  const cells = headings.filter(Boolean).map((each) => (each.tagName ? each : element("th", "", each)));
  table.replaceChildren(element("thead", "", element("tr", "", ...cells)), element("tbody", "", ...rows));
  const links = [...table.querySelectorAll("td button")];
  const stopAt = (link) => links.forEach((each) => (each.tabIndex = each === link ? 0 : -1));
  stopAt(links[0]);
  table.tBodies[0].addEventListener("focusin", (event) => stopAt(event.target));
  table.tBodies[0].addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, End: Infinity, Home: -Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    links[clamp(links.indexOf(event.target) + step, 0, links.length - 1)].focus();
  });
  return table;
}

// Scrolls only the box, and not the page.
function scrollWithin(box, child) {
  const top = child.getBoundingClientRect().top - box.getBoundingClientRect().top;
  if (top < 28 || top > box.clientHeight - 24) box.scrollTop += top - box.clientHeight / 3;
}

function showTip(lines, x, y) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => element("p", "", line)));
  tip.style.left = "0";
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.left = `${clamp(x, 0, clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${y + tip.offsetHeight + 8 > clientHeight ? Math.max(0, y - tip.offsetHeight - 30) : y}px`;
}

// Shows the lines that `describe` gives for whatever in `area` is under the pointer.
function addTip(area, describe) {
  area.addEventListener("mouseleave", () => showTip(null));
  area.addEventListener("mousemove", (event) => showTip(describe(event), event.clientX + 14, event.clientY + 18));
}


// The flame graph, and the search.

const LEGIBLE_PIXELS = 60;
const nodes = [];

// One tree for all threads. Each node starts where the sibling before it ends.
function buildTree() {
  const add = (parent, node) => {
    const before = parent?.children.at(-1);
    const start = before ? before.start + before.total : (parent?.start ?? 0);
    Object.assign(node, { parent, start, depth: parent ? parent.depth + 1 : 0, children: [], place: nodes.length });
    parent?.children.push(node);
    nodes.push(node);
    return node;
  };
  const all = add(null, { name: "all", total: summary.instructions, cycles: summary.cycles });
  for (const tree of data.trees) {
    const hasRow = tree.name !== null || data.trees.length > 1;
    const row = { name: tree.name ?? "other threads", total: tree.total, cycles: tree.cycles };
    const path = [hasRow ? add(all, row) : all];
    for (const [depth, place, total, self, calls, cycles] of tree.nodes) {
      const routine = routines[place];
      path[depth + 1] = add(path[depth], { name: routine.name, routine, total, self, calls, cycles });
    }
  }
  return all;
}

const root = buildTree();
const nodeOf = new WeakMap();
const frameOf = new Map();
const zoomedNode = () => nodes[state.frame] ?? root;
const isWithin = (node, outer) => Boolean(node) && (node === outer || isWithin(node.parent, outer));
const framesOf = (marked) => nodes.filter((node) => marked?.has(node.routine)).sort((a, b) => b.total - a.total);
const totalOf = (marked, node) =>
  marked.has(node.routine) ? node.total : sum(node.children.map((child) => totalOf(marked, child)));

// Where to zoom so that one of these routines can be read: here, to all, or to its greatest frame.
function frameShowing(marked, here = zoomedNode()) {
  const frames = framesOf(marked);
  const isLegible = (outer) =>
    frames.some((node) => isWithin(node, outer) && node.total * byId("flame").clientWidth > LEGIBLE_PIXELS * outer.total);
  return ([here, root].find(isLegible) ?? frames[0] ?? here).place;
}

function describeNode(node) {
  return [
    node.routine?.full ?? node.name,
    node.routine?.module,
    `${amount(node.total, "instruction")}, ${percent(node.total, root.total)} of all`,
    node.routine && `${grouped(node.self)} of them its own, in ${amount(node.calls, "call")}`,
    node.cycles && amount(node.cycles, "cycle"),
  ];
}

function drawFlame() {
  const flame = byId("flame");
  const zoomed = zoomedNode();
  const marked = markedRoutines();
  const matches = framesOf(marked);
  const pixels = flame.clientWidth;
  const focused = nodeOf.get(document.activeElement);
  // A match is drawn however small it is, and so are its callers.
  const needed = new Set();
  for (const match of matches.slice(0, 500))
    for (let node = match; node && !needed.has(node); node = node.parent) needed.add(node);
  let rows = 0;
  frameOf.clear();
  const draw = (node, left, width) => {
    const frame = element("button", "frame", labelIn(width * pixels, node.name));
    frame.classList.toggle("outer", node.depth < zoomed.depth);
    frame.classList.toggle("match", Boolean(marked?.has(node.routine)));
    frame.setAttribute("aria-label", node.name);
    frame.tabIndex = node === zoomed ? 0 : -1;
    frame.style.cssText = `--left:${100 * left}%;width:${100 * width}%;--depth:${node.depth};--colour:${colourOf(node.routine)}`;
    nodeOf.set(frame, node);
    frameOf.set(node, frame);
    rows = Math.max(rows, node.depth + 1);
  };
  const drawWithin = (node) => {
    const width = node === zoomed ? 1 : node.total / (zoomed.total || 1);
    if (width * pixels < 1.5 && !needed.has(node)) return;
    draw(node, (node.start - zoomed.start) / (zoomed.total || 1), width);
    node.children.forEach(drawWithin);
  };
  drawWithin(zoomed);
  for (let node = zoomed.parent; node; node = node.parent) draw(node, 0, 1);
  flame.replaceChildren(...frameOf.values());
  flame.style.setProperty("--rows", rows);
  flame.classList.toggle("searching", marked !== null && state.function < 0);
  const shown = matches.find((node) => isWithin(node, zoomed)) ?? zoomed;
  if (frameOf.has(shown)) scrollWithin(byId("flame-view"), frameOf.get(shown));

  // A function's total is known even if some of its frames are left out.
  const total = marked && (routines[state.function]?.row?.total ?? totalOf(marked, root));
  byId("matches").textContent = marked ? `${percent(total, root.total)} in ${amount(matches.length, "frame")}` : "";
  const focusedButton = [byId("next"), byId("reset")].find((each) => each === document.activeElement);
  byId("next").hidden = !matches.length;
  byId("reset").hidden = zoomed === root;
  if (focused || focusedButton?.hidden) (frameOf.get(focused) ?? frameOf.get(zoomed)).focus({ preventScroll: true });
}

function zoomToNextMatch() {
  const matches = framesOf(markedRoutines());
  if (matches.length) setState({ frame: matches[(matches.indexOf(zoomedNode()) + 1) % matches.length].place });
}

// The arrows go to a frame's caller, its first callee, and its neighbours in the row.
function moveFocus(event) {
  const node = nodeOf.get(event.target);
  const row = [...frameOf.keys()].filter((each) => each.depth === node.depth);
  const targets = {
    ArrowUp: node.parent,
    ArrowDown: node.children.find((child) => frameOf.has(child)),
    ArrowLeft: row[row.indexOf(node) - 1],
    ArrowRight: row[row.indexOf(node) + 1],
  };
  if (!(event.key in targets) || event.altKey) return;
  event.preventDefault();
  frameOf.get(targets[event.key])?.focus();
}

function startFlame() {
  const flame = byId("flame");
  const omitted = data.least_total > 1 ? ` Most frames under ${grouped(data.least_total)} are left out.` : "";
  byId("flame-note").textContent = `Width is instructions.${omitted} Click a frame to zoom.`;
  flame.addEventListener("click", (event) => {
    const node = nodeOf.get(event.target);
    if (node) setState({ frame: node.place, function: node.routine?.place ?? -1 });
  });
  flame.addEventListener("keydown", moveFocus);
  flame.addEventListener("focusin", ({ target }) => {
    for (const frame of frameOf.values()) frame.tabIndex = frame === target ? 0 : -1;
    // The browser scrolls the frame into view only after this event.
    queueMicrotask(() => {
      target.scrollIntoView({ block: "nearest" });
      const box = target.getBoundingClientRect();
      if (target.matches(":focus-visible")) showTip(describeNode(nodeOf.get(target)), box.left, box.bottom + 4);
    });
  });
  flame.addEventListener("focusout", () => showTip(null));
  addTip(flame, (event) => nodeOf.has(event.target) && describeNode(nodeOf.get(event.target)));
  byId("reset").addEventListener("click", () => setState({ frame: 0 }));
  byId("next").addEventListener("click", zoomToNextMatch);
  watch(["frame", "function", "search"], drawFlame);
  addEventListener("resize", drawFlame);
}

function startSearch() {
  const search = byId("search");
  // Samples give functions, but no flame graph.
  if (!summary.instructions) byId("functions-note").after(search);
  search.addEventListener("input", () => {
    const matches = matchesOf(search.value);
    setState({ search: search.value, function: -1, frame: frameShowing(matches, root) }, "search");
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && zoomToNextMatch());
  watch(["search"], () => search.value === state.search || (search.value = state.search));
}


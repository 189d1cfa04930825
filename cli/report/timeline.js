// The timeline: for each source, its threads and exceptions, and for each thread, its calls.

const ROW_PIXELS = 18;
const MOST_TRACKS = 64;
const MOST_ROWS = 200;
const FOLDED_ROWS = 8;
const [ENTRY_UNSEEN, RETURN_UNSEEN] = [1, 2];
const timeline = data.timeline;
const tracks = [];

function timeRange() {
  const isWhole = state.to <= state.from || state.from < 0 || state.to > timeline.length;
  return isWhole ? [0, timeline.length] : [state.from, state.to];
}

// A moment as --time takes it. Times count from the origin, since timestamps do not fit a double.
function absoluteTime(time) {
  const digits = (BigInt(timeline.origin) + BigInt(Math.round(time))).toString();
  return data.unit === "ns" ? digits.padStart(10, "0").replace(/(?=.{9}$)/, ".") : digits;
}

// The state that shows a length of time from a moment, as far as the trace reaches.
function rangeState(from, length) {
  length = clamp(length, Math.min(4, timeline.length), timeline.length);
  from = clamp(from, 0, timeline.length - length);
  return length === timeline.length ? { from: 0, to: 0 } : { from, to: Math.min(from + length, timeline.length) };
}

const rangeAround = (begin, length) => rangeState(begin - length / 10, length * 1.2);

// The moment at `anchor`, a fraction of the width, stays where it is.
function zoomTimeline(factor, anchor = 0.5, kind = undefined) {
  const [from, to] = timeRange();
  setState(rangeState(from + (to - from) * anchor * (1 - factor), (to - from) * factor), kind);
}

function panTimeline(fraction) {
  const [from, to] = timeRange();
  setState(rangeState(from + (to - from) * fraction, to - from), "pan");
}

function addTrack(name, slices, options) {
  const rows = [];
  for (const slice of slices) if (slice.row < MOST_ROWS) (rows[slice.row] ??= []).push(slice);
  tracks.push({ name, rows: Array.from(rows, (row = []) => row.sort((a, b) => a.begin - b.begin || a.end - b.end)), ...options });
}

// Slices that overlap, as nested exceptions do, go in further rows.
function stackUp(slices) {
  const ends = [];
  for (const slice of slices.sort((a, b) => a.begin - b.begin || b.end - a.end)) {
    for (slice.row = 0; ends[slice.row] > slice.begin; ) slice.row++;
    ends[slice.row] = slice.end;
  }
  return slices;
}

// Calls come in the order that they ended. A caller that only a return revealed has the depth and
// the beginning of the call that returned, which therefore belongs one row further down.
function callSlices(calls) {
  let outer = null;
  return calls.reverse().map(([begin, length, , routine, depth, call, flags]) => {
    const slice = { begin, end: begin + length, routine: routines[routine], call, flags };
    if (depth) return Object.assign(slice, { row: depth + (outer?.row ?? 0) });
    const isRevealed = outer && outer.flags & ENTRY_UNSEEN && outer.begin <= begin && begin < outer.end;
    return (outer = Object.assign(slice, { row: isRevealed ? outer.row + 1 : 0 }));
  });
}

function buildTracks() {
  const bySource = (list, named) =>
    groupBy(
      list.map(([begin, length, source, what, count, busy]) => ({
        begin, end: begin + length, source, count, busy, ...(count === 1 && named(what)),
      })),
      (slice) => slice.source,
    );
  const turns = bySource(timeline.turns, (thread) => ({ thread }));
  const exceptions = bySource(timeline.exceptions, (routine) => ({ routine: routines[routine] }));
  data.sources.forEach((source, index) => {
    if (summary.instructions && timeline.threads.length > 1 && turns.has(index))
      addTrack(`${sourceName(source)} threads`, stackUp(turns.get(index)), { what: "turns of threads" });
    // Without turns, each thread has its own time, and a source has none.
    if (exceptions.has(index) && (turns.size || !summary.instructions))
      addTrack(`${sourceName(source)} exceptions`, stackUp(exceptions.get(index)), { what: "exceptions" });
  });
  if (!summary.instructions) {
    for (const [place, calls] of [...groupBy(timeline.calls, ([, , , routine]) => routine)].slice(0, MOST_TRACKS))
      addTrack(routines[place].name, stackUp(callSlices(calls)), { routine: routines[place] });
    return 0;
  }
  const isRunning = ([, , , routine]) => routines[routine].name !== "[switched out]";
  const threads = [...groupBy(timeline.calls, ([, , thread]) => thread)]
    .map(([thread, calls]) => ({ thread, calls, weight: calls.filter(isRunning).length }))
    .sort((a, b) => b.weight - a.weight);
  for (const { thread, calls } of threads.slice(0, MOST_TRACKS))
    addTrack(timeline.threads[thread], callSlices(calls), { thread, isFolded: threads.length > 1 });
  return Math.max(0, threads.length - MOST_TRACKS);
}

// The index of the first slice of a row that ends at or after a moment.
function firstReaching(row, time) {
  let [low, high] = [0, row.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

const threadColour = (thread) => `hsl(${(190 + thread * 137.5) % 360} 50% 72%)`;
const sliceName = (slice, track) =>
  slice.count > 1 ? `${grouped(slice.count)} ${track.what}` : (slice.routine?.name ?? timeline.threads[slice.thread]);

function drawSlice(pen, slice, track, marked, [left, top, width]) {
  const isMarked = marked?.has(slice.routine);
  pen.fillStyle = isMarked ? pen.accent : slice.count > 1 ? "#8f98a3" : slice.routine ? colourOf(slice.routine) : threadColour(slice.thread);
  // The shade of joined slices tells how much of the time they took.
  pen.globalAlpha = slice.count > 1 ? 0.3 + 0.7 * Math.min(1, slice.busy / (slice.end - slice.begin || 1)) : 1;
  pen.fillRect(left, top, Math.max(width - (width > 3), isMarked ? 2 : 1), ROW_PIXELS - 1);
  pen.globalAlpha = 1;
  if (width < 20) return;
  pen.fillStyle = isMarked ? pen.card : slice.count > 1 ? pen.ink : "#23201c";
  pen.fillText(labelIn(width, sliceName(slice, track)), left + 4, top + 13);
}

const holdsCall = (track, call) => (track.thread === undefined ? track.routine?.place === call.routine : track.name === call.thread);

function drawTrack(track, marked) {
  const { canvas } = track;
  const [from, to] = timeRange();
  const rows = track.isFolded ? track.rows.slice(0, FOLDED_ROWS) : track.rows;
  const width = canvas.clientWidth;
  const x = (time) => clamp(((time - from) / (to - from)) * width, 0, width);
  canvas.style.height = `${rows.length * ROW_PIXELS}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = rows.length * ROW_PIXELS * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = sliceFont;
  for (const colour of ["accent", "card", "ink"]) pen[colour] = pageStyle.getPropertyValue(`--${colour}`);
  rows.forEach((row, depth) => {
    // Of the slices within one pixel only the first is drawn. Marked ones go on top.
    for (const wantsMarked of marked ? [false, true] : [false]) {
      for (let at = firstReaching(row, from), drawnTo = -1; at < row.length && row[at].begin <= to; at++) {
        const [left, right] = [x(row[at].begin), x(row[at].end)];
        if (right < drawnTo || Boolean(marked?.has(row[at].routine)) !== wantsMarked) continue;
        drawSlice(pen, row[at], track, marked, [Math.min(left, width - 2), depth * ROW_PIXELS, right - left]);
        drawnTo = Math.max(right, left + 1);
      }
    }
  });
  const call = data.slowest[state.call];
  if (call && holdsCall(track, call)) {
    pen.strokeStyle = pageStyle.getPropertyValue("--loss");
    pen.strokeRect(x(call.begin), 0.5, x(call.begin + call.duration) - x(call.begin), rows.length * ROW_PIXELS - 1);
  }
  track.toggle?.setAttribute("aria-expanded", !track.isFolded);
}

// Marks at round times from the origin.
function drawRuler() {
  const ruler = byId("timeline").querySelector(".ruler");
  const [from, to] = timeRange();
  const rough = ((to - from) * 130) / ruler.clientWidth;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const marks = [];
  for (let time = Math.ceil(from / step) * step; time < to && marks.length < 40; time += step) {
    marks.push(element("span", "", data.unit === "ns" ? nanoseconds(time, 15) : grouped(time)));
    marks.at(-1).style.left = `${(100 * (time - from)) / (to - from)}%`;
  }
  ruler.replaceChildren(...marks);
}

function drawTimeline() {
  const [from, to] = timeRange();
  const marked = markedRoutines();
  const call = data.slowest[state.call];
  drawRuler();
  for (const track of tracks) drawTrack(track, marked);
  const option = (text) => element("code", "", text);
  const omitted = timeline.least > 1;
  byId("timeline-range").replaceChildren(...[
    `${durationWithUnit(Math.round(to - from))} in view: `,
    option(`--time ${absoluteTime(Math.floor(from))},${absoluteTime(Math.ceil(to))}`),
    omitted ? `. Calls under ${durationWithUnit(timeline.least)} are left out; a report with that option shows more.` : ".",
    ...(call ? [" The outlined call: ", option(`--within ${quoted(`${call.symbol}#${call.call}`)}`), "."] : []),
  ]);
}

function sliceAt(track, event) {
  const box = track.canvas.getBoundingClientRect();
  const [from, to] = timeRange();
  const pixel = (to - from) / box.width;
  const time = from + (event.clientX - box.left) * pixel;
  const row = track.rows[Math.floor((event.clientY - box.top) / ROW_PIXELS)] ?? [];
  const within = (slack) => {
    const slice = row[firstReaching(row, time - slack)];
    return slice?.begin <= time + slack ? slice : null;
  };
  return within(0) ?? within(3 * pixel);
}

function describeSlice(slice, track) {
  return slice && [
    `${slice.routine?.full ?? sliceName(slice, track)}${slice.call ? ` #${slice.call}` : ""}`,
    `${durationWithUnit(slice.end - slice.begin)}, from ${absoluteTime(slice.begin)}`,
    slice.count > 1 && `They are too short to keep apart, and took ${percent(slice.busy, slice.end - slice.begin)} of this time.`,
    slice.flags & ENTRY_UNSEEN && "It began before this, where there is no trace.",
    slice.flags & RETURN_UNSEEN && "The trace was lost or ended before it returned.",
  ];
}

function watchPointer(track) {
  const { canvas } = track;
  let drag = null;
  addTip(canvas, (event) => !drag?.hasMoved && describeSlice(sliceAt(track, event), track));
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    drag = { x: event.clientX };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || (!drag.hasMoved && Math.abs(event.clientX - drag.x) < 4)) return;
    panTimeline((drag.x - event.clientX) / canvas.clientWidth);
    drag = { x: event.clientX, hasMoved: true };
  });
  canvas.addEventListener("pointerup", (event) => {
    const slice = drag && !drag.hasMoved && sliceAt(track, event);
    if (slice) setState(rangeAround(slice.begin, slice.end - slice.begin));
  });
  canvas.addEventListener("lostpointercapture", () => (drag = null));
  canvas.addEventListener("wheel", (event) => {
    const box = canvas.getBoundingClientRect();
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey)
      zoomTimeline(1.01 ** clamp(event.deltaY * pixels, -40, 40), (event.clientX - box.left) / box.width, "wheel");
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) panTimeline((event.deltaX * pixels) / box.width);
    else return;
    event.preventDefault();
  }, { passive: false });
}

function trackLabel(track) {
  const label = element("div", "label", track.name);
  label.title = track.name;
  if (track.thread === undefined) return label;
  label.classList.add("thread");
  label.style.setProperty("--colour", threadColour(track.thread));
  if (track.rows.length > FOLDED_ROWS) {
    track.toggle = button(track.name, () => {
      track.isFolded = !track.isFolded;
      drawTimeline();
    });
    label.replaceChildren(track.toggle);
  }
  return label;
}

function showSlowCall(place) {
  const call = data.slowest[place];
  const track = tracks.find((each) => holdsCall(each, call));
  if (track) track.isFolded = false;
  const frame = frameShowing(new Set([routines[call.routine]]));
  setState({ ...rangeAround(call.begin, call.duration), call: place, function: call.routine, frame });
  if (track) scrollWithin(byId("timeline"), track.canvas);
  byId("timeline-section").scrollIntoView({ block: "nearest" });
}

function startTimeline() {
  const box = byId("timeline");
  const leftOut = buildTracks();
  box.append(element("div", "corner", data.unit === "ns" ? "" : data.unit), element("div", "ruler"));
  for (const track of tracks) {
    track.canvas = element("canvas");
    box.append(trackLabel(track), element("div", "track", track.canvas));
    watchPointer(track);
  }
  const isCounted = data.unit === "instructions" || data.unit === "cycles";
  const clocks = timeline.turns.length ? new Set(timeline.turns.map(([, , source]) => source)).size : timeline.threads.length;
  byId("timeline-note").textContent = [
    "Click a slice or use Ctrl and the wheel to zoom, and drag to move.",
    isCounted && clocks > 1 && `With no timestamps, each ${timeline.turns.length ? "source" : "thread"} has its own time.`,
    leftOut && `${amount(leftOut, "thread")} with few calls are left out.`,
  ].filter(Boolean).join(" ");
  const actions = {
    "+": () => zoomTimeline(0.5),
    "=": () => zoomTimeline(0.5),
    "-": () => zoomTimeline(2),
    0: () => setState({ from: 0, to: 0, call: -1 }),
    ArrowLeft: () => panTimeline(-0.15),
    ArrowRight: () => panTimeline(0.15),
  };
  box.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  });
  for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["zoom-all", "0"]]) byId(id).addEventListener("click", actions[key]);
  watch(["from", "to", "call", "function", "search"], drawTimeline);
  // A scroll bar that comes or goes changes the width too.
  new ResizeObserver(() => requestAnimationFrame(drawTimeline)).observe(box.querySelector(".ruler"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawTimeline);
}


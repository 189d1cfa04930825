// Activity: when each source ran instructions, and where and why it lost trace.

const lanes = data.sources.filter((source) => source.gaps);
const GAP_MEANINGS = {
  "no-sync": "bytes before a synchronisation",
  "bad-packet": "bytes that the protocol does not allow",
  overflow: "the trace unit dropped trace",
  discard: "speculative trace was never resolved",
  seam: "the buffer lost trace",
  truncated: "the trace ends within a frame or packet",
  "no-image": "no code was given for the address",
  "image-mismatch": "the trace contradicts the code",
  "no-address": "the trace does not say where execution went",
  unsupported: "trace of a kind that is not decoded",
};
const reasonsIn = (bins) => data.gap_reasons.filter((_, bit) => bins.some((bits) => (bits >>> bit) & 1));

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
    if (end !== bin + 1) spans.push([bin, end < 0 ? Infinity : end]);
  });
  return spans;
}

// Positions count from `axis.origin`, since timestamps do not fit a double. The marks of gaps have a
// strip of their own beneath the instructions, so that many of them hide nothing.
function drawLane(source, axis) {
  const start = Number(BigInt(source.origin) - axis.origin);
  const x = (bin) => ((1000 * (start + bin * source.width)) / axis.length).toFixed(2);
  const y = (count) => (count ? 72 - (66 * count) / source.width / axis.peak : 75).toFixed(1);
  const steps = source.instructions.map((count, bin) => `V${y(count)}H${x(bin + 1)}`);
  const marks = source.gaps.map((count, bin) => (count ? `M${x(bin + 0.5)} 80V100` : ""));
  const lost = source.has_timestamps ? lostSpans(source) : [];
  const shades = lost.map(([from, to]) => `M${x(from + 0.5)} 0V75H${to === Infinity ? 1000 : x(to)}V0Z`);
  const chart = shape("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" });
  chart.append(
    shape("path", { class: "ran", d: `M${x(0)} 75${steps.join("")}V75Z` }),
    shape("path", { class: "lost", d: shades.join("") }),
    shape("path", { class: "gap", d: marks.join("") }),
  );
  addTip(chart, (event) => {
    const box = chart.getBoundingClientRect();
    const binAt = (offset) => Math.floor((((event.clientX + offset - box.left) / box.width) * axis.length - start) / source.width);
    // A mark is thin, so the pointer need only be near it.
    const bin = [0, -1, 1, -2, 2, -3, 3].map(binAt).find((each) => source.gaps[each]) ?? binAt(0);
    if (!(bin in source.instructions)) return null;
    return [
      `${axis.label(start + bin * source.width)} to ${axis.label(start + (bin + 1) * source.width)}`,
      amount(source.instructions[bin], "instruction"),
      source.gaps[bin] && amount(source.gaps[bin], "gap"),
      ...reasonsIn([source.gap_reasons[bin]]).map((reason) => `${reason}: ${GAP_MEANINGS[reason]}`),
    ];
  });
  const detail = source.cpu === undefined ? source.protocol : `${source.protocol}, cpu ${source.cpu}`;
  byId("lanes").append(
    element("div", "", `id ${source.id}`, element("small", "", detail)),
    chart,
    element("div", "sum", grouped(sum(source.instructions))),
  );
}

function laneUnit(source, origin) {
  if (!source.has_timestamps)
    return {
      note: "By offset in the input.",
      label: (position) => `0x${(origin + BigInt(position)).toString(16)}`,
    };
  if (!data.clock) return { note: `Over time, in ticks from timestamp ${origin}.`, label: grouped };
  return {
    note: `Over time, from ${(Number(origin) / data.clock).toFixed(6)} s.`,
    label: (position) => nanoseconds((position / data.clock) * 1e9, 4),
  };
}

function drawActivity() {
  const origin = lanes.map((source) => BigInt(source.origin)).reduce((a, b) => (a < b ? a : b));
  const end = (source) => Number(BigInt(source.origin) - origin) + source.width * source.gaps.length;
  const axis = {
    origin,
    length: greatest(lanes.map(end)),
    peak: greatest(lanes.map((source) => greatest(source.instructions) / source.width)),
    ...laneUnit(lanes[0], origin),
  };
  byId("activity-note").textContent = axis.note;
  for (const source of lanes) drawLane(source, axis);
  const marks = [0, 1, 2, 3, 4].map((quarter) => axis.label(Math.round((axis.length * quarter) / 4)));
  byId("lanes").append(element("div", "axis", ...marks.map((mark) => element("span", "", mark))));
  for (const reason of reasonsIn(lanes.flatMap((source) => source.gap_reasons)))
    byId("gap-reasons").append(element("div", "", element("dt", "", reason), element("dd", "", GAP_MEANINGS[reason])));
}


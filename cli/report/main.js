// The header and the findings, and which sections the page has.

const selection = data.selection.map(({ option, value }) => `--${option}${value && ` ${quoted(value)}`}`).join(" ");

function drawHeader() {
  document.title = `${data.input} – corewalk`;
  byId("input").textContent = data.input === "-" ? "standard input" : data.input;
  byId("version").textContent = data.version;
  const exceptionCount = sum(exceptions.map(({ times }) => times.calls + times.unfinished));
  const figures = [
    ["Instructions", summary.instructions || (exceptionCount || summary.samples ? undefined : 0)],
    ["Cycles", summary.cycles],
    ["Samples", summary.samples],
    ["Functions", data.function_count || undefined],
    ["Exceptions", exceptionCount || undefined],
    ["Gaps", data.gaps, data.gaps ? "loss" : ""],
  ];
  for (const [name, number, className] of figures) {
    if (number === undefined) continue;
    const value = element("dd", className, grouped(number));
    byId("figures").append(element("div", "", element("dt", "", name), value));
  }
  byId("selection").textContent = selection && `Only what is selected by ${selection}`;
}

const findings = [
  selection && {
    code: "selection",
    message: `Only what ${selection} selects is counted.`,
    advice: "The number of gaps and the other findings cover all that was decoded.",
  },
  data.interrupted && { code: "interrupted", message: "Decoding was stopped before the end of the input." },
  ...data.limits.map((text) => ({ code: "limit", message: `${text[0].toUpperCase()}${text.slice(1)}.` })),
  ...summary.findings,
  !functions.length && !exceptions.length && !summary.findings.length && {
    code: "empty",
    message: "The trace holds no instructions, samples or exceptions.",
    advice: "corewalk info shows what it does hold.",
  },
].filter(Boolean);

function drawFindings() {
  for (const { code, message, advice } of findings)
    byId("findings").append(element("li", "", element("code", "", code), element("p", "", message), advice && note(advice)));
}

// Escape clears the flame graph's zoom, the search and the chosen function, and the focus stays.
function takeKey(event) {
  if (event.key === "Escape") {
    event.preventDefault();
    setState({ frame: 0, function: -1, search: "" });
  } else if (event.key === "/" && event.target !== byId("search") && functions.length) {
    event.preventDefault();
    byId("search").focus();
  }
}

// [the sections, whether the trace has anything for them, what draws them]
const parts = [
  [["findings"], findings.length, drawFindings],
  [["flame"], summary.instructions, startFlame],
  [["functions", "function"], functions.length, startFunctions],
  [["timeline"], timeline && (timeline.calls.length || timeline.turns.length || timeline.exceptions.length), startTimeline],
  [["slowest"], timeline && data.slowest.length, drawSlowest],
  [["exceptions"], exceptions.length, drawExceptions],
  [["files", "file"], summary.instructions && files.length, startCoverage],
  [["activity"], lanes.length, drawActivity],
];
for (const [names, isShown] of parts) for (const name of names) byId(`${name}-section`).hidden = !isShown;
readAddress();
drawHeader();
for (const [, isShown, draw] of parts) if (isShown) draw();
addEventListener("popstate", readAddress);
addEventListener("keydown", takeKey);

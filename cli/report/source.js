// Source code: a function's counted lines, and coverage by file.

const files = (data.source?.files ?? []).map((file, place) => ({
  ...file,
  place,
  name: file.path.split(/[/\\]/).at(-1),
  rows: file.rows.map(([line, text, count, ...branches]) => ({ line, text, count, branches })),
}));
for (const [routine, file, line, self, total, cycles, samples] of data.source?.lines ?? [])
  routines[routine].lines.push({ file: files[file], line, self, total, cycles, samples });

const missingSource = (file) => note(`${file.path} could not be read. --source-map OLD=NEW says where the sources are now.`);

// `cellsOf` gives the cells that stand before a line's number.
function sourceTable(headings, rows, cellsOf, classOf = () => "") {
  const lines = rows.map((row, index) => {
    const skips = index && row.line > rows[index - 1].line + 1;
    const cells = [...cellsOf(row), numberCell(row.line.toString(), "line"), element("td", "code", row.text)];
    return element("tr", `${classOf(row)}${skips ? " skips" : ""}`, ...cells);
  });
  return fillTable(element("table", "source"), [...headings, "Line", " "], lines);
}

// The lines of one file that ran as part of a function, and those between them that the page has.
function countedLines(routine, file, lines) {
  const counted = new Map(lines.map((each) => [each.line, each]));
  let next = 0;
  const rows = file.rows.filter(({ line }) => {
    while (next < lines.length && lines[next].line < line) next++;
    const [before, after] = [lines[next - 1]?.line ?? -Infinity, lines[next]?.line ?? Infinity];
    return line - before <= 2 || after - line <= 2 || after - before <= 40;
  });
  const members = [
    summary.instructions && ["Self", "self"],
    summary.instructions && ["Total", "total"],
    summary.cycles && ["Cycles", "cycles"],
    summary.samples && ["Samples", "samples"],
  ].filter(Boolean);
  const cellsOf = ({ line }) =>
    members.map(([, member]) => {
      const count = counted.get(line)?.[member];
      return shareCell(count ?? 0, routine.row[member], count ? grouped(count) : "");
    });
  const headings = members.map(([heading]) => heading);
  const table = sourceTable(headings, rows, cellsOf, ({ line }) => (counted.has(line) ? "" : "idle"));
  return [element("h3", "", cutToFit(file.path)), !file.found && missingSource(file), table];
}

function functionSource(routine) {
  if (!data.source || routine.module === null) return [];
  const cut = routine.place >= data.source.function_count && note(
    `The page had no room for ${routine.lines.length ? "the rest of its" : "its"} lines. corewalk profile --source lists them.`,
  );
  if (!routine.lines.length) return [cut || note("No source lines are known for it. They need debug information, from -g.")];
  const cost = (lines) => sum(lines.map((each) => each.total + each.samples));
  const byFile = [...groupBy(routine.lines, (each) => each.file)].sort(([, a], [, b]) => cost(b) - cost(a));
  return [...byFile.flatMap(([file, lines]) => countedLines(routine, file, lines)), cut];
}

function coverageOf({ count, branches }) {
  if (count === undefined) return "idle";
  if (count === null) return "unknown";
  if (!count) return "missed";
  return branches.flat().includes(0) ? "partial" : "run";
}

function coverageCells({ count, branches }) {
  const ways = branches.flat();
  const cell = numberCell(ways.length ? `${ways.filter(Boolean).length}/${ways.length}` : "");
  cell.title = branches.map(([taken, not]) => `taken ${grouped(taken)}, not taken ${grouped(not)}`).join("\n");
  return [numberCell(count === undefined ? "" : count === null ? "?" : grouped(count)), cell];
}

function drawFile() {
  const file = files[state.file] ?? files[0];
  byId("file-name").replaceChildren(cutToFit(file.name));
  byId("file-name").title = file.path;
  const remark = !file.found
    ? missingSource(file)
    : !file.whole && note("The page had no room for all of this file. corewalk coverage --format lcov has every line.");
  const table = file.rows.length > 0 && sourceTable(["Count", "Branches"], file.rows, coverageCells, coverageOf);
  byId("file").replaceChildren(...[remark, table].filter(Boolean));
  byId("file").scrollTop = 0;
  const firstCode = byId("file").querySelector("tbody tr:not(.idle)");
  if (firstCode && !remark) scrollWithin(byId("file"), firstCode);
  byId("next-missed").hidden = !byId("file").querySelector(".missed, .partial, .unknown");
  [...byId("files").tBodies[0].rows].forEach((row, place) => row.classList.toggle("chosen", place === file.place));
}

function showNextMissed() {
  const current = byId("file").querySelector(".chosen");
  const rows = [...byId("file").querySelectorAll(".missed, .partial, .unknown")];
  const next = rows[(rows.indexOf(current) + 1) % rows.length];
  current?.classList.remove("chosen");
  next.classList.add("chosen");
  scrollWithin(byId("file"), next);
}

function startCoverage() {
  const ratioCells = (ratios) =>
    [0, 2, 4].map((at) => shareCell(ratios[at], ratios[at + 1], `${grouped(ratios[at])}/${grouped(ratios[at + 1])}`));
  const rows = files.map((file) => {
    const link = button(cutToFit(file.path), () => setState({ file: file.place }));
    link.title = file.path;
    return element("tr", "", element("td", "name", element("div", "", link)), ...ratioCells(file.ratios));
  });
  fillTable(byId("files"), ["File", "Lines", "Functions", "Branches"], rows);
  const { ratios, file_count: count } = data.source;
  byId("files-note").textContent = [
    `${percent(ratios[0], ratios[1])} of ${amount(ratios[1], "line")} ran.`,
    files.length < count && `These are ${grouped(files.length)} of ${grouped(count)} files.`,
    data.gaps && "What ran only in a gap counts as never run.",
  ].filter(Boolean).join(" ");
  byId("next-missed").addEventListener("click", showNextMissed);
  watch(["file"], drawFile);
}


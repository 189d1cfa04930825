// The table of functions, and all that is known of the chosen one.

const SHOWN_FUNCTIONS = 200;
const SHOWN_NEIGHBOURS = 5;
const [OF_CALLER, OF_CALLEE] = [1, 2];

for (const [caller, callee, calls, total, lists] of data.calls) {
  if (lists & OF_CALLER) routines[caller].callees.push({ routine: routines[callee], calls, total });
  if (lists & OF_CALLEE) routines[callee].callers.push({ routine: routines[caller], calls, total });
}

// [heading, member, the whole that it is also shown as a share of]
const columns = [
  summary.instructions && ["Self", "self", summary.instructions],
  summary.instructions && ["Total", "total", summary.instructions],
  summary.cycles && ["Self cycles", "cycles"],
  summary.samples && ["Samples", "samples", summary.samples],
  summary.instructions && ["Calls", "calls"],
].filter(Boolean);
let functionOrder = columns[0]?.[1];

const totalCell = (count, whole) => Object.assign(shareCell(count, whole), { title: grouped(count) });

function functionRow(routine) {
  const cells = columns.flatMap(([, member, whole]) => {
    const count = routine.row[member];
    return whole ? [numberCell(grouped(count), "count"), totalCell(count, whole)] : [numberCell(grouped(count))];
  });
  return element("tr", routine.row.isPartial ? "at-least" : "", routineCell(routine), ...cells);
}

function markChosenRows() {
  for (const link of document.querySelectorAll("#functions td button, #exceptions td button"))
    link.closest("tr").classList.toggle("chosen", Number(link.dataset.routine) === state.function);
}

function drawFunctions() {
  const table = byId("functions");
  const focused = table.contains(document.activeElement) && document.activeElement;
  const headings = columns.flatMap(([heading, member, whole]) => {
    const sort = () => {
      functionOrder = member;
      drawFunctions();
    };
    const cell = element("th", "", button(heading, sort));
    if (member === functionOrder) cell.setAttribute("aria-sort", "descending");
    return whole ? [element("th", "count"), cell] : [cell];
  });
  const matches = matchesOf(state.search);
  const found = functions.filter((routine) => matches?.has(routine) ?? true);
  const rows = found.sort((a, b) => b.row[functionOrder] - a.row[functionOrder]).slice(0, SHOWN_FUNCTIONS);
  fillTable(table, ["Function", ...headings], rows.map(functionRow));
  markChosenRows();
  if (focused) {
    const same = [...table.querySelectorAll("button")].find((each) => each.textContent === focused.textContent);
    (same ?? table.querySelector("button")).focus();
  }
  const all = functions.length < data.function_count ? `the ${grouped(functions.length)} greatest of ` : "";
  byId("functions-note").textContent = matches
    ? `${grouped(found.length)} match, among ${all}${grouped(data.function_count)}.`
    : rows.length < data.function_count ? `The first ${rows.length} of ${grouped(data.function_count)}. Search finds others.` : "";
}

// `count` is how many there are, of which the page may hold only the greatest.
function neighbourTable(heading, edges, count, whole) {
  if (!edges.length && !count) return null;
  const box = element("div", heading.toLowerCase());
  const draw = (most) => {
    const rows = edges.sort((a, b) => b.total - a.total || b.calls - a.calls).slice(0, most).map(({ routine, calls, total }) =>
      element("tr", "", routineCell(routine), numberCell(grouped(calls)), totalCell(Math.min(total, whole), whole)),
    );
    const showAll = () => {
      draw(Infinity);
      box.querySelectorAll("td button")[most].focus();
    };
    const more = rows.length < edges.length
      ? element("p", "note", button(`Show ${grouped(edges.length - rows.length)} more`, showAll))
      : rows.length < count && note(`${grouped(count - rows.length)} smaller ones are left out.`);
    const table = fillTable(element("table"), [heading, "Calls", "Share"], rows);
    box.replaceChildren(...[table, more].filter(Boolean));
  };
  draw(SHOWN_NEIGHBOURS);
  return box;
}

function describeFunction({ row, times }) {
  const spread = times?.calls > 1 && times.min < times.max;
  const sentences = [
    (row?.total || row?.calls) && `${amount(row.total, "instruction")} in ${amount(row.calls, "call")}, ${grouped(row.self)} of them its own.`,
    row?.samples && `${amount(row.samples, "sample")}.`,
    spread && `A call took ${duration(times.min)} to ${durationWithUnit(times.max)}; the median is ${duration(times.median)}.`,
    !spread && times?.calls && `A call took ${durationWithUnit(times.max)}.`,
    !row && "It ran too little for the page to hold its counts and all of its callers.",
  ];
  return element("p", "facts", sentences.filter(Boolean).join(" "));
}

function describeLimit({ row }) {
  if (row?.isPartial) return "The call tree met its limit, so these counts may be too low.";
  if (data.calls_from === "cut trees") return "The call tree met its limit, so callers and callees may be missing or too low.";
  return data.calls_from === "sites" && "The call tree met its limit, so a share counts a recursive call at each level, up to 100%.";
}

function drawFunction() {
  const box = byId("function");
  const hadFocus = box.contains(document.activeElement);
  const matches = matchesOf(state.search);
  const routine = routines[state.function] ?? functions.find((each) => matches?.has(each)) ?? functions[0];
  const whole = routine.row?.total ?? summary.instructions;
  byId("function-name").replaceChildren(cutToFit(routine.name));
  byId("function-module").textContent = routine.module ?? "";
  const parts = [
    routine.full !== routine.name && element("p", "full-name", routine.full),
    describeFunction(routine),
    describeLimit(routine) && note(describeLimit(routine)),
    element("div", "neighbours",
      neighbourTable("Callers", routine.callers, routine.row?.callers, whole),
      neighbourTable("Callees", routine.callees, routine.row?.callees, whole)),
    ...(routine.row ? functionSource(routine) : []),
  ];
  box.replaceChildren(...parts.filter(Boolean));
  box.scrollTop = 0;
  if (hadFocus) byId("function-name").focus({ preventScroll: true });
  markChosenRows();
  const row = byId("functions").querySelector(".chosen");
  if (row) scrollWithin(byId("functions").parentElement, row);
}

function startFunctions() {
  startSearch();
  watch(["search"], drawFunctions);
  watch(["function", "search"], drawFunction);
}


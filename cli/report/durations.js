// The tables of exceptions and of the slowest calls.

for (const [place, calls, unfinished, min, median, p99, max, own, nesting, isException] of data.durations)
  routines[place].times = { calls, unfinished, min, median, p99, max, own, nesting, isException };
const exceptions = routines.filter((routine) => routine.times?.isException);

function drawExceptions() {
  const isTimed = data.unit !== "none";
  const hasUnfinished = exceptions.some(({ times }) => times.unfinished);
  const rows = exceptions
    .sort((a, b) => b.times.own - a.times.own || b.times.calls - a.times.calls)
    .map((routine) => {
      const { times } = routine;
      const spread = ["min", "median", "p99", "max"].map((member) => numberCell(times.calls ? duration(times[member]) : "–"));
      return element("tr", "", routineCell(routine), numberCell(grouped(times.calls)),
        hasUnfinished && numberCell(grouped(times.unfinished)),
        ...(isTimed ? [...spread, shareCell(times.own, data.elapsed)] : []), numberCell(times.calls ? grouped(times.nesting) : "–"));
    });
  const timed = isTimed ? ["Min", "Median", "p99", "Max", "Load"] : [];
  fillTable(byId("exceptions"), ["Exception", "Count", hasUnfinished && "Unfinished", ...timed, "Nesting"], rows);
  byId("exceptions-note").textContent = isTimed
    ? `From entry to return${data.unit === "ns" ? "" : `, in ${data.unit}`}. Load leaves out nested exceptions.`
    : "There are no durations, as the trace has no timestamps. Set TSENA in ITM_TCR.";
  watch(["function"], markChosenRows);
}

function describeExcess(call) {
  const parts = call.excess.map(([routine, time, calls, typical]) => {
    const times = calls === typical ? "" : ` (${amount(calls, "time")}, typically ${grouped(typical)})`;
    return `+${duration(time)} ${routines[routine].name}${times}`;
  });
  return parts.join(", ");
}

function drawSlowest() {
  const optional = [["Off CPU", "off_cpu"], ["Interrupts", "interrupts"]];
  const members = [[data.unit === "ns" ? "Took" : `Took, ${data.unit}`, "duration"], ["Median", "median"]]
    .concat(optional.filter(([, member]) => data.slowest.some((call) => call[member])));
  const rows = data.slowest.map((call, place) => {
    const aside = [`#${call.call}`, timeline.threads.length > 1 && call.thread].filter(Boolean).join("  ");
    const name = routineCell(routines[call.routine], () => showSlowCall(place), aside);
    name.append(Object.assign(element("p", "excess", describeExcess(call)), { title: describeExcess(call) }));
    return element("tr", "", name, ...members.map(([, member]) => numberCell(duration(call[member]))));
  });
  fillTable(byId("slowest"), ["Call", ...members.map(([heading]) => heading)], rows);
  watch(["call"], () => rows.forEach((row, place) => row.classList.toggle("chosen", place === state.call)));
}


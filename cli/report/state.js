// What the reader has chosen. It is kept in the address, so that Back, reloading and links work.

const initialState = { frame: 0, function: -1, search: "", from: 0, to: 0, call: -1, file: 0 };
const state = { ...initialState };
const listeners = [];
let gesture = null;

// Calls `draw` now, and whenever one of these members of the state changes.
function watch(members, draw) {
  listeners.push({ members, draw });
  draw();
}

function applyState(changes) {
  const changed = Object.keys(changes).filter((member) => state[member] !== changes[member]);
  Object.assign(state, changes);
  for (const { members, draw } of listeners) if (members.some((member) => changed.includes(member))) draw();
  return changed.length > 0;
}

function address() {
  const changed = Object.entries(state).filter(([member, value]) => value !== initialState[member]);
  return `#${new URLSearchParams(changed)}`;
}

function endGesture() {
  if (!gesture) return;
  clearTimeout(gesture.timer);
  history.replaceState(null, "", address());
  gesture = null;
}

// Quick changes of one `kind`, such as typing or turning the wheel, are one step in the history.
function setState(changes, kind) {
  if (gesture?.kind !== kind) endGesture();
  if (!applyState(changes)) return;
  if (!gesture) history.pushState(null, "", address());
  clearTimeout(gesture?.timer);
  gesture = kind ? { kind, timer: setTimeout(endGesture, 500) } : null;
}

function readAddress() {
  clearTimeout(gesture?.timer);
  gesture = null;
  const given = new URLSearchParams(location.hash.slice(1));
  const read = ([member, initial]) => {
    const value = given.has(member) ? initial.constructor(given.get(member)) : initial;
    return [member, typeof value === "string" || Number.isFinite(value) ? value : initial];
  };
  applyState(Object.fromEntries(Object.entries(initialState).map(read)));
}

const matchesOf = (search) => {
  const query = search.trim().toLowerCase();
  return query ? new Set(routines.filter((routine) => routine.name.toLowerCase().includes(query))) : null;
};

// The chosen function, or else those that the search matches. Null if there is neither.
const markedRoutines = () => (routines[state.function] ? new Set([routines[state.function]]) : matchesOf(state.search));

function chooseFunction(routine) {
  setState({ function: routine.place, frame: frameShowing(new Set([routine])) });
}


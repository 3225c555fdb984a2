// Joins the parts, and turns keys and clicks into actions.

const CONTEXT_SECONDS = 2;
const data = JSON.parse(one("#data").textContent);
const duration = Math.max(data.report.source.duration, 0.001);
const placeKey = `explicitscan ${data.scan} place`;

const review = new Review(data.detected);
const rules = new Rules(data.rules, (name) => review.records.get(name));
const player = new Player(data, (seconds) => showPosition(seconds, duration));
const list = new SegmentList(data.worstFirst, (subject) => select(itemOf(subject), { play: true }));
const editor = new Editor(review, rules, duration, record);
const store = data.served ? new ServerStore(data, update) : new BrowserStore(data, review, update);
const revealed = new Set();
const undoing = [];
let currentSubject = null;

const itemOf = (subject) => review.items.find((item) => item.subject === subject) ?? null;
const current = () => itemOf(currentSubject);
const picturesOf = (item) => data.film.thumbnails[item.index] ?? [];
const isRevealed = (item) => isPressed(one("#reveal-all")) !== revealed.has(item.subject);

function update(state, changes, message, failed) {
  review.rebuild(state, changes);
  one("#saving").textContent = message;
  one("#saving").classList.toggle("failed", failed);
  showRating(rules.rate(review.segments), data.report.complete);
  showProgress(review);
  draw();
}

function draw() {
  const item = current();
  list.show(review.items, item, picturesOf, isRevealed);
  showMarks(review.items, item, duration);
  showCurrent(item, { pictures: item && picturesOf(item), revealed: item && isRevealed(item), spoken: data.spoken });
}

function select(item, { play = false, at = item?.start } = {}) {
  currentSubject = item?.subject ?? null;
  keepPlace();
  draw();
  if (item) list.scrollTo(item);
  if (item && play) player.play(item.start, item.end);
  else if (at !== undefined) player.seek(at);
}

function keepPlace() {
  storage.write(placeKey, { subject: currentSubject, filters: list.filters });
}

function restorePlace() {
  // The reviewer may have begun before storage opened.
  if (currentSubject) return keepPlace();
  const place = storage.read(placeKey);
  if (!place) return;
  list.filters = place.filters;
  select(itemOf(place.subject));
}

function record(change, undoable = true) {
  if (undoable) undoing.push(review.inverseOf(change));
  store.record(change);
  const subject = change.put?.length ? subjectOf(change.put[0]) : currentSubject;
  if (subject !== currentSubject) select(itemOf(subject));
  else if (current()) list.scrollTo(current());
}

function playCurrent(item) {
  if (player.playing) return player.pause();
  if (!item) return player.play();
  const midway = item.start < player.position && player.position < item.end - 0.05;
  player.play(midway ? player.position : item.start, item.end);
}

function toggleBlur(item) {
  const wanted = !isPressed(one("#reveal"));
  player.reveal(wanted);
  if (item && isRevealed(item) !== wanted) toggleThumbnails(item);
}

function toggleThumbnails(item) {
  if (!revealed.delete(item.subject)) revealed.add(item.subject);
  draw();
}

const here = () => Math.round(player.position * 10) / 10;

// Each takes the current item, which may be null.
const ACTIONS = {
  down: (item) => select(list.neighbour(item, 1)),
  up: (item) => select(list.neighbour(item, -1)),
  next: (item) => select(list.nextUnreviewed(item) ?? item),
  play: playCurrent,
  playOn: () => (player.playing ? player.pause() : player.play()),
  context: (item) => item && player.play(item.start - CONTEXT_SECONDS, item.end + CONTEXT_SECONDS),
  reveal: toggleBlur,
  confirm: (item) => item?.found && item.state !== "relabel" && record(changeOf(item, severitiesOf(item.found))),
  reject: (item) => item?.found && record(changeOf(item, {})),
  relabel: (item) => item && editor.open(item),
  clear: (item) => item?.verdict && record({ drop: [item.verdict] }),
  undo: () => undoing.length && record(undoing.pop(), false),
  add: () => editor.open(null, player.position),
  startHere: (item) => item?.state === "add" && editor.retime(item, { start: here() }),
  endHere: (item) => item?.state === "add" && editor.retime(item, { end: Math.min(here(), duration) }),
  previews: () => player.usePreviews(!player.previewing),
  "reveal-all": () => {
    const wanted = !isPressed(one("#reveal-all"));
    press(one("#reveal-all"), wanted);
    player.reveal(wanted);
    revealed.clear();
    draw();
  },
  save: async () => {
    await storage.opened;
    store.refresh();
    download(reviewedReport(data, review, rules, filmPath(data, player.wasFound && player.source === data.film.address)));
    store.markSaved();
  },
};
const KEYS = {
  j: "down", k: "up", n: "next", p: "play", enter: "play", " ": "playOn", b: "context", v: "reveal", c: "confirm",
  x: "reject", l: "relabel", u: "clear", delete: "clear", z: "undo", a: "add", i: "startHere", o: "endHere",
};
const JUMPS = { ArrowLeft: -2, ArrowRight: 2, PageDown: -60, PageUp: 60, Home: -duration, End: duration };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || editor.isOpen) return;
  const key = event.key.toLowerCase();
  // These two press whatever control has the focus.
  if ((key === "enter" || key === " ") && event.target.matches("button, input, select, a, video")) return;
  const arrow = event.target.matches("article") && { arrowdown: "down", arrowup: "up" }[key];
  if (event.target.matches("#charts, article") && Object.hasOwn(JUMPS, event.key)) player.seek(player.position + JUMPS[event.key]);
  else if (arrow || Object.hasOwn(KEYS, key)) ACTIONS[arrow || KEYS[key]](current());
  else return;
  event.preventDefault();
});
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.seek) select(null, { at: Number(button.dataset.seek) });
  else if (button && Object.hasOwn(ACTIONS, button.id)) ACTIONS[button.id](current());
  else if (event.target.closest("#details .thumbs")) toggleThumbnails(current());
});
one("#charts").addEventListener("click", (event) => {
  const { time, item } = hitOnTimeline(event, review.items, duration);
  // An added segment stays selected while its new start or end is looked for. Confirm and Reject can't touch it.
  select(item ?? (current()?.state === "add" ? current() : null), { at: time });
});
one("#filters").addEventListener("change", () => {
  const item = current();
  select(item && list.passes(item) ? item : null, { at: player.position });
});
one("#watched").addEventListener("change", ({ target }) => record({ watched: target.checked }));
window.addEventListener("beforeunload", (event) => store.atRisk && event.preventDefault());

store.refresh();
storage.opened.then(restorePlace);
if (data.served && data.film.address) {
  // Comparing a long film with its report takes a while, so the page doesn't wait for it.
  fetch("check").then((response) => response.json()).then(({ problem }) => {
    if (!problem) return;
    player.withdraw(problem);
    document.body.classList.add("no-pictures");
  }, () => {});
}

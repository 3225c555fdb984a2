// Showing the rating, the progress, the current segment and the timeline.

const STATES = { unreviewed: "", confirm: "Confirmed", reject: "Rejected", relabel: "Relabelled", add: "Added" };
const TIMES_QUOTED = 3;

function titleOf({ shown, start, end }) {
  const findings = Object.entries(shown.categories).map(
    ([name, { severity, score }]) => `${name} (${severity}${shown.verdict ? "" : `, ${score.toFixed(2)}`})`,
  );
  return `${clock(start)}–${clock(end)} ${findings.join(", ")}${shown.borderline ? " · borderline" : ""}`;
}

function thumbnailsOf(addresses, revealed) {
  const pictures = addresses.map((src) => element("span", {}, element("img", { loading: "lazy", alt: "", src })));
  return element("div", { className: `thumbs${revealed ? " revealed" : ""}` }, ...pictures);
}

function reasonsFor(rating, complete) {
  const sentences = (findings, describe) =>
    [...Map.groupBy(findings, describe)].map(([what, group]) => {
      const times = group.slice(0, TIMES_QUOTED).map((finding) => clock(finding.segment.start));
      const more = group.length > TIMES_QUOTED ? ` and ${group.length - TIMES_QUOTED} more` : "";
      return `${what[0].toUpperCase()}${what.slice(1).replaceAll("_", " ")} at ${times.join(", ")}${more}.`;
    });
  const reasons = [
    ...sentences(rating.causes, ({ severity, name }) => `${severity} ${name}`),
    ...sentences(rating.doubtful, ({ name }) => `Not counted, needs review: borderline ${name}`),
    ...sentences(rating.unrated, ({ name }) => `Found but not rated: ${name}`),
  ];
  if (!complete) reasons.push("Part of the file was not examined, so the real rating may be higher.");
  return reasons.length ? reasons : ["Nothing was found that raises the rating."];
}

function showRating(rating, complete) {
  one("#rating .badge").textContent = rating.text;
  one("#age").textContent = rating.min_age ? `, age ${rating.min_age} and over` : "";
  one("#rating ul").replaceChildren(...reasonsFor(rating, complete).map((reason) => element("li", {}, reason)));
}

function showProgress({ items, detected, watched }) {
  const count = (test) => items.filter(test).length;
  const [judged, added] = [count((item) => item.verdict && item.index !== null), count((item) => item.state === "add")];
  one("#status").textContent = `${judged} of ${detected.length} reviewed${added ? `, ${added} added` : ""}`;
  one("#empty").hidden = items.length > 0;
  one("#watched").checked = watched;
  const lost = items.filter((item) => item.unmatched).map((item) => `${item.found.category} at ${clock(item.start)}`);
  one("#unmatched").hidden = !lost.length;
  one("#unmatched").textContent =
    `Your verdicts on these no longer match a segment of this scan: ${lost.join(", ")}. What you confirmed still counts, until you delete it.`;
}

function showCurrent(item, { pictures, revealed, spoken }) {
  one("#current").textContent = item ? titleOf(item) : "No segment is selected";
  for (const name of ["confirm", "reject"]) press(one(`#${name}`), item?.state === name);
  const own = item && item.index === null;
  one("#confirm").disabled = one("#reject").disabled = !item?.found;
  one("#relabel").disabled = one("#context").disabled = !item;
  one("#relabel").textContent = item?.state === "add" ? "Edit" : "Relabel";
  one("#clear").disabled = !item?.verdict;
  one("#clear").textContent = own ? "Delete" : "Clear";
  one("#details").hidden = !item?.found;
  if (!item?.found) return;
  const { summary, evidence, category } = item.shown;
  const shares = ["picture", "sound", "speech"].filter((name) => evidence[name] !== null).map((name) => `${name} ${evidence[name].toFixed(2)}`);
  const cues = ["weapon", "blood"].filter((name) => evidence[name]).map((name) => `${name} seen`);
  const said = Object.entries(item.found.categories).map(([name, { score }]) => `${name} ${score.toFixed(2)}`);
  one("#details").replaceChildren(
    thumbnailsOf(pictures, revealed),
    // A summary of speech is only the quotation again.
    summary && !(spoken.includes(category) && evidence.quotes.length) ? element("p", {}, summary) : "",
    ...evidence.quotes.map((words) => element("blockquote", {}, words)),
    element("p", { className: "quiet" }, `The scan said ${said.join(", ")}. Evidence: ${[...shares, ...cues].join(", ") || "none recorded"}.`),
  );
}

function showMarks(items, current, duration) {
  const marks = items.map((item) => {
    const mark = element("i", { title: `${titleOf(item)} ${STATES[item.state]}`, className: item === current ? "current" : "" });
    mark.dataset.state = item.state;
    mark.style.left = `${(100 * item.start) / duration}%`;
    mark.style.width = `${(100 * (item.end - item.start)) / duration}%`;
    return mark;
  });
  one("#marks").replaceChildren(...marks);
}

function showPosition(seconds, duration) {
  one("#playhead").style.left = `${(100 * seconds) / duration}%`;
  one("#position").textContent = clock(seconds);
  one("#charts").setAttribute("aria-valuenow", seconds);
  one("#charts").setAttribute("aria-valuetext", clock(seconds));
}

/** The time under a click on the timeline, and the item there, preferably of that lane's category. */
function hitOnTimeline({ clientX, target }, items, duration) {
  const box = one("#charts").getBoundingClientRect();
  const [time, slack] = [clientX - box.left, 2].map((pixels) => (pixels / box.width) * duration);
  const lane = target.closest("[data-category]")?.dataset.category;
  const distance = (item) => Math.max(item.start - time, time - item.end, 0);
  const inLane = (item) => Object.hasOwn(item.shown.categories, lane);
  const near = items.filter((item) => distance(item) <= slack);
  near.sort((a, b) => inLane(b) - inLane(a) || distance(a) - distance(b) || a.end - a.start - (b.end - b.start));
  return { time, item: near[0] ?? null };
}

// The verdicts, and the list of items that they make with the scan's segments.
// A change is { drop: [verdicts], put: [verdicts], records: { name: record }, watched }, and any part may be left out.

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const severitiesOf = (segment) => mapValues(segment.categories, (finding) => finding.severity);
const findingOf = (segment) => JSON.stringify([segment.start, segment.end, segment.evidence.word, Object.keys(segment.categories).sort()]);

/** What a verdict is on. There is one verdict for each. */
function subjectOf({ index, found, start, end, categories }) {
  return index === null ? (found ? findingOf(found) : JSON.stringify([start, end, Object.keys(categories)])) : `#${index}`;
}

function actionOf({ found, categories }) {
  const sorted = (severities) => JSON.stringify(Object.entries(severities).sort());
  if (!found) return "add";
  if (!Object.keys(categories).length) return "reject";
  return sorted(categories) === sorted(severitiesOf(found)) ? "confirm" : "relabel";
}

/** A segment as a verdict leaves it. Python makes it again from the verdict, when it reads the report. */
function correctedBy(verdict) {
  const { start, end, found } = verdict;
  const said = new Map(Object.entries(found?.categories ?? {}));
  const categories = mapValues(verdict.categories, (severity, name) => ({ score: said.get(name)?.score ?? 1, severity }));
  const category = found && Object.hasOwn(categories, found.category) ? found.category : Object.keys(categories)[0];
  let { evidence, summary } = found ?? { evidence: { quotes: [], weapon: false, blood: false }, summary: null };
  if ([...said.keys()].some((name) => !Object.hasOwn(categories, name))) {
    evidence = { ...evidence, word: null };
    summary = evidence.scene ? `On screen: ${evidence.scene}.` : null;
  }
  return { start, end, category, ...categories[category], categories, evidence, summary, borderline: false, verdict: actionOf(verdict) };
}

class Review {
  constructor(detected) {
    this.detected = detected;
  }

  /** Start from a report's state, and make some changes to it. */
  rebuild({ verdicts, records, watched }, changes = []) {
    this.verdicts = new Map(verdicts.map((verdict) => [subjectOf(verdict), verdict]));
    this.records = new Map(Object.entries(records));
    this.watched = watched;
    for (const change of changes) {
      for (const verdict of change.drop ?? []) this.verdicts.delete(subjectOf(verdict));
      for (const verdict of change.put ?? []) this.verdicts.set(subjectOf(verdict), verdict);
      for (const [name, record] of Object.entries(change.records ?? {})) this.records.set(name, record);
      this.watched = change.watched ?? this.watched;
    }
    const subjects = new Set([...this.detected.map((_, index) => `#${index}`), ...this.verdicts.keys()]);
    this.items = [...subjects].map((subject, place) => this.#item(subject, place));
  }

  /** `segment` is what counts, and is null once rejected. `shown` is what to describe. */
  #item(subject, place) {
    const verdict = this.verdicts.get(subject) ?? null;
    const { found, index } = verdict ?? { found: this.detected[place], index: place };
    const state = verdict ? actionOf(verdict) : "unreviewed";
    const segment = !verdict ? found : state === "reject" ? null : correctedBy(verdict);
    const shown = segment ?? found;
    const unmatched = Boolean(found) && index === null;
    return { subject, verdict, found, index, state, segment, shown, unmatched, start: shown.start, end: shown.end };
  }

  /** A verdict from an earlier scan of this film, on the very same finding, or else on none. */
  relocated(verdict) {
    if (!verdict.found) return verdict;
    const wanted = findingOf(verdict.found);
    const same = (segment) => segment && findingOf(segment) === wanted;
    const index = same(this.detected[verdict.index]) ? verdict.index : this.detected.findIndex(same);
    return index < 0 ? { ...verdict, index: null } : { ...verdict, index, found: this.detected[index] };
  }

  /** The change that takes `change` back. */
  inverseOf(change) {
    const touched = [...(change.drop ?? []), ...(change.put ?? [])];
    const put = touched.map((verdict) => this.verdicts.get(subjectOf(verdict))).filter(Boolean);
    return { drop: change.put, put, watched: change.watched === undefined ? undefined : this.watched };
  }

  get segments() {
    const standing = this.items.map((item) => item.segment).filter(Boolean);
    return standing.sort((a, b) => a.start - b.start);
  }
}

/** The change that gives an item, or a new one, these categories and times. */
function changeOf(item, categories, { start, end } = item) {
  const verdict = { start, end, categories, found: item?.found ?? null, index: item?.index ?? null };
  return { drop: item?.verdict ? [item.verdict] : [], put: [verdict] };
}

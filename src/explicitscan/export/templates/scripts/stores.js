// Where verdicts are kept. Both stores keep changes and never whole states, so that two tabs can't undo each other.
// Each calls `update(state, changes, message, failed)` whenever there is something new to show.

/** For a page that is a file: a log in the browser, until the reviewer saves a report. */
class BrowserStore {
  constructor(data, review, update) {
    Object.assign(this, { data, review, update, log: new Map(), fragile: false });
    this.prefix = `explicitscan ${data.report.source.sha256 ?? data.scan} change `;
    storage.opened.then(() => {
      // Verdicts may have been given already.
      this.fragile = false;
      for (const [key, entry] of this.log) this.#keep(key, entry);
      window.addEventListener("storage", () => this.refresh());
      this.refresh();
    });
  }

  get atRisk() {
    return this.fragile && [...this.log.values()].some((entry) => !entry.saved);
  }

  refresh() {
    const { report, base } = this.data;
    for (const key of storage.keys(this.prefix)) this.log.set(key, storage.read(key) ?? this.log.get(key));
    // A page made from a later review knows better: it has what was saved, and has the last word on the rest.
    const entries = [...this.log.keys()].sort().map((key) => this.log.get(key)).filter((entry) => entry.base === base || !entry.saved);
    const settled = new Set(report.verdicts.map(subjectOf));
    const changes = entries.map(({ change, base: madeOn }) => {
      const here = (verdicts = []) =>
        verdicts.map((verdict) => this.review.relocated(verdict)).filter((verdict) => madeOn === base || !settled.has(subjectOf(verdict)));
      return { ...change, drop: here(change.drop), put: here(change.put) };
    });
    const where = this.fragile ? "This browser can't keep your verdicts" : "Your verdicts are only in this browser";
    const message = entries.some((entry) => !entry.saved) ? `${where} until you save the report.` : entries.length ? "Saved." : "";
    this.update(report, changes, message, this.atRisk);
  }

  record(change) {
    // Keys sort in the order of the changes, even if the clock stands still or goes back.
    const latest = Number([...this.log.keys()].sort().at(-1)?.slice(this.prefix.length).split(" ")[0] ?? 0);
    this.#keep(`${this.prefix}${Math.max(Date.now(), latest + 1)} ${Math.random()}`, { change, base: this.data.base, saved: false });
    this.refresh();
  }

  markSaved() {
    for (const [key, entry] of this.log) if (!entry.saved) this.#keep(key, { ...entry, base: this.data.base, saved: true });
    this.refresh();
  }

  #keep(key, entry) {
    this.log.set(key, entry);
    if (!storage.write(key, entry)) this.fragile = true;
  }
}

/** For `explicitscan review`: each change goes straight into the report on disk. */
class ServerStore {
  static RETRY_MS = 3000;

  constructor(data, update) {
    Object.assign(this, { scan: data.scan, sha256: data.report.source.sha256, state: data.report, update });
    Object.assign(this, { pending: [], busy: false, again: false, failure: null });
    this.tabs = new BroadcastChannel(location.pathname);
    this.tabs.onmessage = () => this.refresh();
    window.addEventListener("focus", () => this.refresh());
    // Making a change twice does no harm, so whatever has not been answered is sent again on the way out.
    window.addEventListener("pagehide", () => this.pending.length && this.#send(this.pending, true));
  }

  get atRisk() {
    return Boolean(this.failure && this.pending.length);
  }

  record(change) {
    this.pending.push(change);
    this.refresh();
  }

  async refresh() {
    this.#show();
    this.again = this.busy;
    if (this.busy) return;
    this.busy = true;
    const sent = [...this.pending];
    try {
      const response = await this.#send(sent);
      if (!response.ok) throw new Error(await response.text());
      const state = await response.json();
      this.pending.splice(0, sent.length);
      this.failure = null;
      if (sent.length) this.tabs.postMessage("changed");
      // After a rescan, the server has matched the verdicts to segments that this page doesn't have.
      if (state.scan === this.scan) this.state = state;
      else if (!this.pending.length) location.reload();
    } catch (error) {
      this.failure = error instanceof TypeError ? "explicitscan review has stopped." : error.message;
    }
    this.busy = false;
    this.#show();
    clearTimeout(this.retry);
    if (this.atRisk) this.retry = setTimeout(() => this.refresh(), ServerStore.RETRY_MS);
    else if (this.again) this.refresh();
  }

  #send(changes, keepalive = false) {
    const body = JSON.stringify({ sha256: this.sha256, changes });
    return fetch("verdicts", changes.length ? { method: "POST", headers: { "Content-Type": "application/json" }, body, keepalive } : {});
  }

  #show() {
    const message = this.failure ? `${this.atRisk ? "Not saved: " : ""}${this.failure}` : this.pending.length ? "Saving…" : "Saved to disk.";
    this.update(this.state, this.pending, message, Boolean(this.failure));
  }
}

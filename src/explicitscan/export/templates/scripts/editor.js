// The dialog for relabelling, adding and retiming. Nothing changes until it is saved.

class Editor {
  static ADDED_SECONDS = 2;

  /** `saved` is called with the change. */
  constructor(review, rules, duration, saved) {
    Object.assign(this, { review, rules, duration, saved, dialog: one("#editor"), fields: one("#editor form").elements });
    const { ratings, fresh } = rules.table;
    const ages = Object.keys(fresh).filter(Boolean).map((age) => new Option(ratings[age].label, age));
    this.fields.age.replaceChildren(new Option("Not rated", ""), ...ages);
    one("#cancel").addEventListener("click", () => this.dialog.close());
    this.dialog.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save();
    });
    this.fields.labels.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.#save();
    });
    // Opening it means that the label is to be a new one, in place of the one that was there.
    one("#invent summary").addEventListener("click", () => {
      if (!one("#invent").open) this.fields.labels.selectedIndex = -1;
    });
  }

  get isOpen() {
    return this.dialog.open;
  }

  /** Edit an item, or with null, add one at `position`. */
  open(item, position) {
    this.item = item;
    one("#editor form").reset();
    one("#editor-title").textContent = item ? titleOf(item) : "Add a segment";
    one("#times").hidden = Boolean(item?.found);
    one("#invent").open = false;
    one("#mistake").textContent = "";
    const start = item?.start ?? Math.max(Math.min(Math.floor(position * 10) / 10, this.duration - Editor.ADDED_SECONDS), 0);
    const end = item?.end ?? Math.min(start + Editor.ADDED_SECONDS, this.duration);
    [this.fields.start.value, this.fields.end.value] = [start, end].map((time) => clock(time, 3).replace(/\.?0+$/, ""));
    const names = new Set([...Object.keys(this.rules.table.known), ...this.review.records.keys()]);
    const has = (name) => Boolean(item) && Object.hasOwn(item.shown.categories, name);
    this.fields.labels.replaceChildren(...[...names].map((name) => new Option(name, name, false, has(name))));
    this.dialog.showModal();
    this.fields.labels.focus();
  }

  /** Move one end of an added segment. */
  retime(item, times) {
    const range = { start: item.start, end: item.end, ...times };
    if (range.start < range.end) this.saved(changeOf(item, this.#severities(item, Object.keys(item.shown.categories), range), range));
  }

  #save() {
    const { item, fields } = this;
    const [start, end] = item?.found ? [item.start, item.end] : [fields.start.value, fields.end.value].map(parseClock);
    const range = { start, end: item?.found ? end : Math.min(end, this.duration) };
    const invented = one("#invent").open ? fields.invented.value.normalize().trim().toLowerCase().replace(/[\s_-]+/g, "_") : "";
    const names = [...new Set([...[...fields.labels.selectedOptions].map((option) => option.value), invented])].filter(Boolean);
    const mistakes = [
      [Number.isNaN(start + end), "Write each time as 12:30, 1:02:03.5 or a number of seconds."],
      [!item?.found && start >= this.duration, `The film ends at ${clock(this.duration)}.`],
      [!item?.found && start >= end, "The end must come after the start."],
      [invented === "normal", "To call a segment normal, reject it."],
      [/\p{C}/u.test(invented), "A category's name must be plain text."],
      [!names.length, "Choose a category."],
    ];
    one("#mistake").textContent = mistakes.find(([made]) => made)?.[1] ?? "";
    if (one("#mistake").textContent) return;
    const isNew = invented && ![...fields.labels.options].some((option) => option.value === invented);
    const records = isNew ? { [invented]: { name: invented, min_age: Number(fields.age.value) || null } } : {};
    const chosen = fields.severity.value;
    const categories = chosen ? Object.fromEntries(names.map((name) => [name, chosen])) : this.#severities(item, names, range);
    this.dialog.close();
    this.saved({ ...changeOf(item, categories, range), records });
  }

  /** A severity that the scan or the reviewer gave stays. One that only followed from the length follows the new length. */
  #severities(item, names, range) {
    const had = new Map(Object.entries(item ? severitiesOf(item.shown) : {}));
    const usual = (name, over) => this.rules.severity(name, over, item?.found?.evidence);
    const stays = (name) => had.has(name) && (item.found || had.get(name) !== usual(name, item));
    return Object.fromEntries(names.map((name) => [name, stays(name) ? had.get(name) : usual(name, range)]));
  }
}

// The list of segments, with its filters and its order.

class SegmentList {
  static FILTERS = ["category", "state", "order"];

  /** `chosen` is called with the subject of a row that is clicked. */
  constructor(worstFirst, chosen) {
    Object.assign(this, { pane: one("#segments"), rows: new Map(), shown: [] });
    this.ranks = new Map(worstFirst.map((index, rank) => [index, rank]));
    this.pane.addEventListener("click", ({ target }) => {
      const row = target.closest("article");
      if (row) chosen(row.dataset.subject);
    });
  }

  get filters() {
    return Object.fromEntries(SegmentList.FILTERS.map((name) => [name, one(`#${name}`).value]));
  }

  set filters(values) {
    for (const [name, value] of Object.entries(values)) {
      const select = one(`#${name}`);
      if ([...select.options].some((option) => option.value === value)) select.value = value;
    }
  }

  passes(item) {
    const { category, state } = this.filters;
    const named = !category || Object.hasOwn(item.shown.categories, category);
    return named && (!state || state === item.state || (state === "unmatched" && item.unmatched));
  }

  /** The current item stays in view even once a verdict takes it out of the filter, so that the place is kept. */
  show(items, current, picturesOf, isRevealed) {
    this.#offerCategories(items);
    const rank = (item) => (one("#order").value === "worst" ? (this.ranks.get(item.index) ?? -1) : 0);
    this.shown = items.filter((item) => item === current || this.passes(item)).sort((a, b) => rank(a) - rank(b) || a.start - b.start);
    const rows = this.shown.map((item) => this.#row(item, item === current, picturesOf(item), isRevealed(item)));
    // Rows that are left in place keep the pane's scroll and the focus.
    if (rows.length !== this.pane.children.length || rows.some((row, index) => row !== this.pane.children[index])) {
      const { scrollTop } = this.pane;
      this.pane.replaceChildren(...rows);
      this.pane.scrollTop = scrollTop;
    }
  }

  /** Scrolls the list alone, and never the page. */
  scrollTo(item) {
    const row = this.rows.get(item.subject);
    const { scrollTop, clientHeight } = this.pane;
    if (row.offsetTop < scrollTop || row.offsetTop + row.offsetHeight > scrollTop + clientHeight) {
      this.pane.scrollTop = row.offsetTop - (clientHeight - row.offsetHeight) / 2;
    }
    row.focus({ preventScroll: true });
  }

  neighbour(current, by) {
    const index = this.shown.indexOf(current);
    return this.shown[index < 0 ? 0 : index + by] ?? current;
  }

  nextUnreviewed(current) {
    const from = this.shown.indexOf(current) + 1;
    return [...this.shown.slice(from), ...this.shown.slice(0, from)].find((item) => item.state === "unreviewed");
  }

  #offerCategories(items) {
    const select = one("#category");
    const { value } = select;
    const names = [...new Set(["", value, ...items.flatMap((item) => Object.keys(item.shown.categories))])].sort();
    if (names.join("\n") === [...select.options].map((option) => option.value).join("\n") && select.length) return;
    select.replaceChildren(...names.map((name) => new Option(name || "Any category", name, false, name === value)));
  }

  #row(item, selected, pictures, revealed) {
    if (!this.rows.has(item.subject)) {
      const words = element("div", { className: "words" }, element("b"), element("span", { className: "quiet" }));
      const peak = pictures.length ? thumbnailsOf([pictures[pictures.length >> 1]], false) : "";
      this.rows.set(item.subject, element("article", { role: "option" }, peak, words, element("span", { className: "state quiet" })));
    }
    const row = this.rows.get(item.subject);
    Object.assign(row.dataset, { subject: item.subject, state: item.state });
    Object.assign(row, { ariaSelected: String(selected), tabIndex: selected ? 0 : -1 });
    one(".thumbs", row)?.classList.toggle("revealed", revealed);
    const texts = {
      b: titleOf(item),
      ".words span": item.shown.summary ?? item.shown.evidence.quotes.join(" "),
      ".state": STATES[item.state] + (item.unmatched ? ", unmatched" : ""),
    };
    for (const [selector, text] of Object.entries(texts)) {
      if (one(selector, row).textContent !== text) one(selector, row).textContent = text;
    }
    return row;
  }
}

// Looking up severities and ratings in the table that Python made. No rule is written here.

class Rules {
  /** `recordOf` gives the record of a category that the reviewer made up. */
  constructor(table, recordOf) {
    this.table = table;
    this.recordOf = recordOf;
  }

  #rows(name) {
    const { known, fresh } = this.table;
    return Object.hasOwn(known, name) ? known[name] : (fresh[this.recordOf(name)?.min_age] ?? fresh[""]);
  }

  #step({ start, end }) {
    return this.table.steps.findLast((step) => step <= end - start);
  }

  /** The severity that a scan would give a category over a range. */
  severity(name, range, { weapon = false, blood = false } = {}) {
    return this.#rows(name).severity[`${this.#step(range)} ${+weapon} ${+blood}`];
  }

  /** The rating of some segments, with the findings that earn it, that need review, and that have no age. */
  rate(segments) {
    const findings = segments.flatMap((segment) =>
      Object.entries(segment.categories).map(([name, { severity }]) => {
        const id = this.#rows(name).kind[`${this.#step(segment)} ${severity} ${+segment.evidence.blood} ${+segment.borderline}`];
        return { segment, name, severity, id, kind: this.table.kinds[id] };
      }),
    );
    const byKind = [...Map.groupBy(findings, (finding) => finding.id)];
    for (const finding of findings) {
      const company = byKind.filter(([, others]) => others.some((other) => other.segment !== finding.segment));
      finding.age = Math.max(finding.kind.alone, ...company.map(([id]) => finding.kind.beside[id]));
      finding.doubtful = finding.kind.doubtful && company.every(([id]) => finding.kind.doubtfulBeside[id]);
    }
    const top = findings.reduce((most, finding) => Math.max(most, finding.age), 0);
    const causes = findings.filter((finding) => top && finding.age === top);
    const descriptors = [...new Set(causes.flatMap((finding) => finding.kind.letters))].sort();
    const { label, min_age, texts } = this.table.ratings[top];
    return {
      label,
      min_age,
      descriptors,
      text: texts[descriptors.join("")],
      causes,
      doubtful: findings.filter((finding) => finding.doubtful),
      unrated: findings.filter((finding) => finding.kind.unrated),
    };
  }
}

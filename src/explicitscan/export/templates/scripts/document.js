// Saving a reviewed report from a page that is a file.

/** The film's path, which follows the page if the two have been moved together. */
function filmPath({ film, report }, filmWasFound) {
  if (location.protocol !== "file:" || !filmWasFound || !film.home) return report.source.path;
  const [now, then] = [location.href, film.home].map((page) => new URL(film.address, page));
  if (now.href === then.href) return report.source.path;
  return (now.host && `//${now.host}`) + decodeURIComponent(now.pathname).replace(/^\/(?=[a-z]:)/i, "");
}

function reviewedReport(data, review, rules, path) {
  const { segments } = review;
  const rating = rules.rate(segments);
  const indexes = (findings) => [...new Set(findings.map((finding) => segments.indexOf(finding.segment)))];
  return {
    ...data.report,
    source: { ...data.report.source, path },
    segments,
    rating: {
      ...data.report.rating,
      label: rating.label,
      min_age: rating.min_age,
      descriptors: rating.descriptors,
      reasons: reasonsFor(rating, data.report.complete),
      segments: indexes(rating.causes),
      review: indexes(rating.doubtful),
      unrated: [...new Set(rating.unrated.map((finding) => finding.name))],
    },
    records: Object.fromEntries(review.records),
    verdicts: [...review.verdicts.values()],
    watched: review.watched,
    saved_by: "page",
  };
}

function download(report) {
  const name = `${report.source.path?.split(/[\\/]/).at(-1) ?? "report"}.reviewed.json`;
  const href = URL.createObjectURL(new Blob([JSON.stringify(report), "\n"], { type: "application/json" }));
  element("a", { href, download: name }).click();
}

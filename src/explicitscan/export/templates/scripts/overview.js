// Searching, filtering and ordering a library's films.

const films = all("#films tbody tr").map((row) => ({
  row,
  text: row.textContent.toLowerCase(),
  // A film without a rating might have any.
  age: row.dataset.age === "" ? 100 : Number(row.dataset.age),
}));

function filterFilms() {
  const [search, age, state] = ["#search", "#age", "#state"].map((id) => one(id).value.trim().toLowerCase());
  for (const film of films) {
    const suitable = !age || (film.age <= Number(age) && !("incomplete" in film.row.dataset));
    film.row.hidden = !(suitable && film.text.includes(search) && (!state || state in film.row.dataset));
  }
  one("#count").textContent = `${films.filter((film) => !film.row.hidden).length} shown`;
}

function orderFilms() {
  const ordered = one("#order").value ? films.toSorted((a, b) => b.age - a.age) : films;
  one("#films tbody").append(...ordered.map((film) => film.row));
}

one("#filters").addEventListener("input", filterFilms);
one("#order").addEventListener("input", orderFilms);
window.addEventListener("pageshow", (event) => {
  // Coming back from a review, the browser would show the page as it was before the verdicts.
  if (event.persisted) location.reload();
  filterFilms();
  if (one("#order").value) orderFilms();
});

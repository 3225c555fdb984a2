// Times as a player shows them.

function clock(seconds, decimals = 1) {
  const ticks = Math.round(seconds * 10 ** decimals);
  const minutes = Math.floor(ticks / (60 * 10 ** decimals));
  const rest = (ticks / 10 ** decimals - 60 * minutes).toFixed(decimals).padStart(decimals + 3, "0");
  const pad = (number) => String(number).padStart(2, "0");
  return `${minutes >= 60 ? `${pad(Math.floor(minutes / 60))}:` : ""}${pad(minutes % 60)}:${rest}`;
}

/** Reads `750`, `12:30` and `0:12:30,5`. Anything else is NaN. */
function parseClock(text) {
  const parts = text.trim().replace(",", ".").split(":");
  const wellFormed = /^(\d+:){0,2}\d+(\.\d*)?$/.test(parts.join(":")) && parts.slice(1).every((part) => Number(part) < 60);
  return wellFormed ? Math.round(parts.reduce((total, part) => 60 * total + Number(part), 0) * 1000) / 1000 : NaN;
}

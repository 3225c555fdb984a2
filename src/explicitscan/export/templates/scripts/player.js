// Playing a range of the film: from the file itself, or from short previews if the browser can't play that.

class Player {
  static PREVIEW_SECONDS = 20;

  /** `moved` is called with each new position. */
  constructor({ film, served, report }, moved) {
    Object.assign(this, { film, served, moved, video: one("video"), source: film.address, duration: report.source.duration });
    Object.assign(this, { position: 0, stopAt: null, previewing: false, preview: null, wasFound: false });
    const on = (name, handler) => this.video.addEventListener(name, handler);
    on("loadedmetadata", () => this.#loaded(report.source.width));
    on("error", () => this.#failed());
    on("ended", () => this.#ended());
    on("timeupdate", () => this.#follow());
    on("playing", () => this.#followEachFrame());
    for (const name of ["play", "pause", "emptied"]) on(name, () => this.#showState());
    one("#pick").addEventListener("change", ({ target }) => target.files.length && this.#open(URL.createObjectURL(target.files[0])));

    if (!film.address) return void this.withdraw(film.problem);
    const unplayable = Object.keys(film.types).filter((track) => !this.video.canPlayType(film.types[track]));
    if (!(served && unplayable.length)) this.#open(film.address);
    if (unplayable.length) this.#cannotPlay(`This browser can't play the film's ${unplayable.join(" or ")}.`);
  }

  get playing() {
    return this.stopAt !== null || !this.video.paused;
  }

  seek(seconds) {
    this.pause();
    this.#moveTo(seconds);
    if (this.previewing) this.#unload();
    else if (this.video.error && this.wasFound) this.video.load();
    else if (this.source) this.video.currentTime = this.position;
  }

  play(start = this.position, end = this.duration) {
    this.seek(start);
    if (!this.source) return;
    this.stopAt = Math.min(end, this.duration);
    if (this.previewing) {
      this.preview = { start: this.position, end: Math.min(this.stopAt, this.position + Player.PREVIEW_SECONDS) };
      this.video.src = `preview?start=${this.preview.start}&end=${this.preview.end}`;
    }
    // A failure shows as the element's own error, and a pause before it starts is no failure.
    this.video.play().catch(() => {});
  }

  pause() {
    this.stopAt = null;
    this.video.pause();
    this.#showState();
  }

  reveal(revealed) {
    one("#screen").classList.toggle("revealed", revealed);
    press(one("#reveal"), revealed);
    // The browser's own controls would be blurred with the picture.
    this.video.controls = revealed;
  }

  usePreviews(wanted) {
    this.pause();
    this.previewing = wanted;
    press(one("#previews"), wanted);
    if (wanted) this.#unload();
    else this.#open(this.film.address);
  }

  /** Show nothing, and say why. */
  withdraw(problem) {
    this.pause();
    this.#unload();
    this.source = "";
    one("#screen").hidden = true;
    this.#notify(`${problem} Everything else works.`);
  }

  #open(address) {
    Object.assign(this, { source: address, previewing: false, preview: null, wasFound: false });
    this.video.src = address;
    one("#screen").hidden = false;
    one("#no-video").hidden = true;
  }

  #unload() {
    this.preview = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  #loaded(width) {
    if (this.previewing) return;
    this.wasFound = true;
    if (this.position) this.video.currentTime = this.position;
    const picture = Object.keys(this.film.types).find((track) => track.endsWith("picture")) ?? "picture";
    if (width && !this.video.videoWidth) this.#cannotPlay(`This browser can't play the film's ${picture}.`);
  }

  #failed() {
    const { stopAt, position } = this;
    this.pause();
    if (this.previewing) return this.#notify(`No preview could be made at ${clock(position)}.`);
    if (this.wasFound) return this.#notify(`Playing stopped at ${clock(position)}, where the file is damaged or ends. The other parts still play.`);
    const tracks = Object.keys(this.film.types).join(" and ");
    this.#cannotPlay(`This browser can't find the film, or can't play it${tracks && ` (${tracks})`}.`);
    if (!this.served) one("#screen").hidden = true;
    else if (stopAt !== null) this.play(position, stopAt);
  }

  #cannotPlay(problem) {
    if (this.served) this.usePreviews(true);
    const advice = "Save the report and open it with “explicitscan review”, which makes previews of any film.";
    this.#notify(`${problem} ${this.served ? "Short previews are played instead." : advice}`);
  }

  #notify(message) {
    one("#problem").textContent = message;
    one("#no-video").hidden = false;
  }

  #ended() {
    const { preview, stopAt } = this;
    if (preview && stopAt > preview.end) this.play(preview.end, stopAt);
    else this.pause();
  }

  #follow() {
    if (!this.video.readyState || this.video.error) return;
    const time = (this.preview?.start ?? 0) + this.video.currentTime;
    const done = this.stopAt !== null && time >= this.stopAt;
    this.#moveTo(done ? this.stopAt : time);
    if (!done) return;
    this.pause();
    // On a busy machine it will have run on a little.
    if (!this.previewing) this.video.currentTime = this.position;
  }

  /** `timeupdate` comes only four times a second, which is longer than some words. */
  #followEachFrame() {
    this.#follow();
    if (!this.video.paused) requestAnimationFrame(() => this.#followEachFrame());
  }

  #moveTo(seconds) {
    this.position = Math.min(Math.max(seconds, 0), this.duration);
    this.moved(this.position);
  }

  #showState() {
    one("#play").textContent = this.playing ? "Pause" : "Play";
  }
}

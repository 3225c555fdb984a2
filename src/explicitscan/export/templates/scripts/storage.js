// The browser's own storage. It may be refused or full, and until it is `opened` it holds nothing and takes nothing.

const storage = {
  area: null,
  read(key) {
    try {
      return JSON.parse(this.area.getItem(key));
    } catch {
      return null;
    }
  },
  write(key, value) {
    try {
      this.area.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
  keys(prefix) {
    try {
      return Object.keys(this.area).filter((key) => key.startsWith(prefix));
    } catch {
      return [];
    }
  },
};

// A file can start to run before Chromium's main process knows of it. If it touches localStorage then, or listens for
// "storage", it gets one that looks empty and silently loses every write. Even "load" can be too soon, but IndexedDB
// answers only once the page is known. The timer is for a browser whose IndexedDB never does.
storage.opened = new Promise((resolve) => {
  setTimeout(resolve, 10_000);
  indexedDB.databases().then(resolve, resolve);
})
  .catch(() => {})
  .then(() => (storage.area = localStorage))
  .catch(() => {});

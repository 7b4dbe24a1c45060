// Light or dark: the system's choice, until the reader makes one.
const KEY = 'kplan-theme';
const { dataset } = document.documentElement;

/** A sandboxed page, as some forges serve it, may not touch the storage. The choice then lasts until a reload. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    return;
  }
}

export function restoreTheme(): void {
  withStorage((storage) => {
    const theme = storage.getItem(KEY);
    if (theme) dataset.theme = theme;
  });
}

export function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  const theme = isDark ? 'light' : 'dark';
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
}

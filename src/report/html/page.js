// Runs in the browser, on the PageData of page-data.ts. It sets text only, never markup.
const { clusters, objects } = JSON.parse(document.getElementById('plan').textContent);
const [form, search, grid, list, count] = ['filters', 'search', 'grid', 'objects', 'count'].map((id) =>
  document.getElementById(id),
);

const MARKS = { create: '+', update: '~', replace: '±', delete: '−', orphan: '<', unchanged: '=', drift: '≠' };
// What is drawn at once. The rest waits behind a button or a closed section, which keeps a large plan quick.
const GRID_CELLS = 8000;
const LISTED_OBJECTS = 300;
const LISTED_VARIANTS = 12;
const OPEN_ROWS = 2000;
const OPEN_VARIANTS = 4;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
const span = (className, ...children) => element('span', { className }, ...children);
const titleOf = ({ kind, namespace, name }) => `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
const distinct = (values) => [...new Set(values)];

/** Appends the first `size` items, and a button for the next ones. Gives a function that draws up to an index. */
function paged({ parent, after = parent }, items, size, draw) {
  let done = 0;
  const more = element('button', { type: 'button', className: 'more', onclick: () => drawUpTo(done + size - 1) });
  const drawUpTo = (index) => {
    if (index < done) return;
    more.remove();
    while (done <= index && done < items.length) parent.append(draw(items[done], done++));
    more.textContent = `Show more (${items.length - done} left)`;
    if (done < items.length) after.append(more);
  };
  drawUpTo(size - 1);
  return drawUpTo;
}

/** A closed section whose content is made when it first opens. */
function lazy(className, summary, content) {
  const details = element('details', { className }, element('summary', {}, ...summary));
  const fill = () => details.open && details.children.length === 1 && details.append(...content());
  details.addEventListener('toggle', fill);
  details.show = () => {
    details.open = true;
    fill();
  };
  return details;
}

// Diffs

function diffCell(row, other) {
  if (!row) return element('td', { className: 'none' });
  const tone = row.gap ? 'gap' : { '-': 'removed', '+': 'added', '~': 'moved', ' ': 'same' }[row.sign];
  const text = other ? highlighted(row.text, other.text) : [row.text];
  const note = row.note ? [' ', span('badge cause', row.note)] : [];
  const cell = element('td', { className: tone }, span('sign', row.sign), ...text, ...note);
  cell.style.setProperty('--indent', `${Math.min(row.text.search(/\S|$/), 24) + 2}ch`);
  return cell;
}

/** Marks the words in which a line differs from the one beside it. */
function highlighted(text, other) {
  const [mine, theirs] = [text, other].map((line) => line.match(/\w+|\W/gu) ?? []);
  let [start, end] = [0, 0];
  const most = Math.min(mine.length, theirs.length);
  while (start < most && mine[start] === theirs[start]) start++;
  while (end < most - start && mine.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from, to) => mine.slice(from, to).join('');
  return [part(0, start), element('mark', {}, part(start, mine.length - end)), part(mine.length - end)];
}

function diffTable({ action, rows }) {
  const table = element('table', { className: 'diff' });
  const add = (...cells) => table.append(element('tr', {}, ...cells));
  if (['create', 'delete', 'drift'].includes(action)) {
    for (const row of rows) add(diffCell(row));
    return table;
  }
  add(...['Before', 'After'].map((side) => element('th', { scope: 'col' }, side)));
  for (let at = 0; at < rows.length;) {
    const run = (sign) => {
      const start = at;
      while (rows[at]?.sign === sign) at++;
      return rows.slice(start, at);
    };
    const [removed, added] = [run('-'), run('+')];
    const pairs = Math.max(removed.length, added.length);
    for (let i = 0; i < pairs; i++) add(diffCell(removed[i], added[i]), diffCell(added[i], removed[i]));
    if (pairs === 0) add(diffCell({ ...rows[at], note: undefined }), diffCell(rows[at++]));
  }
  return table;
}

// Objects

const actionTag = (action) => span(`action ${action}`, `${MARKS[action]} ${action}`);
const badgesOf = (variants) =>
  [...new Map(variants.flatMap(({ badges }) => badges.map(([tone, text]) => [text, tone])))].map(([text, tone]) =>
    span(`badge ${tone}`, text),
  );

function variantContent(variant) {
  const [first, second] = variant.clusters.map((column) => clusters[column].name);
  const standIn = second && variant.rows.length > 0 ? [`Unchanged lines are those of ${first}`] : [];
  const texts = [...variant.remarks, ...standIn];
  const remarks = texts.length > 0 ? [element('p', { className: 'remark' }, texts.join(' · '))] : [];
  return variant.rows.length > 0 ? [...remarks, diffTable(variant)] : remarks;
}

function variantSection(variant, index) {
  const names = variant.clusters.map((column) => clusters[column].name);
  const where = names.length > 1 ? `${names.length} clusters: ${names.slice(0, 4).join(', ')}` : names[0];
  const summary = [
    actionTag(variant.action),
    span('where', where + (names.length > 4 ? ', …' : '')),
    ...badgesOf([variant]),
  ];
  const details = lazy('variant', summary, () => variantContent(variant));
  if (index < OPEN_VARIANTS) details.show();
  return details;
}

function objectSection({ object, variants }) {
  const link = element('a', { href: `#${object.id}`, className: 'link', ariaLabel: `Link to ${titleOf(object)}` }, '#');
  const actions = distinct(variants.map(({ action }) => action)).map(actionTag);
  const summary = [...actions, element('b', {}, titleOf(object)), ...badgesOf(variants), link];
  const content = () => {
    if (clusters.length === 1) return variants.flatMap(variantContent);
    const parent = element('div');
    parent.listUpTo = paged({ parent }, variants, LISTED_VARIANTS, variantSection);
    return [parent];
  };
  return Object.assign(lazy('object', summary, content), { id: object.id });
}

// The grid

function gridRow({ object, variants }, columns) {
  const inColumn = new Map();
  for (const variant of variants) {
    for (const column of variant.clusters) {
      if (variant.action !== 'drift' || !inColumn.has(column)) inColumn.set(column, variant);
    }
  }
  const commonest = variants.at(-1);
  const cells = columns.map((column) => {
    const [variant, cluster] = [inColumn.get(column), clusters[column]];
    if (!variant) return element('td', { className: cluster.state === 'incomplete' ? 'unknown' : '' });
    const isOdd = variant.clusters.length < commonest.clusters.length;
    const title = `${variant.action} ${titleOf(object)} in ${cluster.name}${isOdd ? ', unlike most clusters' : ''}`;
    const href = `#${object.id}${clusters.length > 1 ? `@${column}` : ''}`;
    const link = element('a', { href, title, tabIndex: -1 }, MARKS[variant.action]);
    return element('td', { className: `${variant.action}${isOdd ? ' odd' : ''}` }, link);
  });
  const label = element('a', { href: `#${object.id}`, title: titleOf(object), tabIndex: -1 });
  label.append(span('kind', `${object.kind} `), object.name);
  return element('tr', {}, element('th', { scope: 'row' }, label), ...cells);
}

function drawGrid(columns) {
  const heads = columns.map((column) => {
    const { name, state } = clusters[column];
    return element('th', { scope: 'col', className: state ?? '' }, span('', state ? `${name} (${state})` : name));
  });
  const body = element('tbody');
  grid.replaceChildren(element('table', {}, element('thead', {}, element('tr', {}, element('td'), ...heads)), body));
  grid.parentElement.className = columns.length > 8 ? 'wide' : columns.length > 1 ? 'few' : 'single';
  const size = Math.min(LISTED_OBJECTS, Math.ceil(GRID_CELLS / columns.length));
  paged({ parent: body, after: grid }, shown, size, (match) => gridRow(match, columns));
  // The grid is one stop for the tab key; arrows move within it.
  body.querySelector('a')?.setAttribute('tabindex', '0');
}

grid.addEventListener('keydown', (event) => {
  const [down, right] =
    { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  const cell = event.target.closest('td, th');
  if (down === undefined || !cell) return;
  event.preventDefault();
  const { rows } = cell.closest('tbody');
  const cellAt = (steps) =>
    rows[cell.parentElement.sectionRowIndex + down * steps]?.cells[cell.cellIndex + right * steps];
  let steps = 1;
  while (cellAt(steps) && !cellAt(steps).firstChild) steps++;
  const next = cellAt(steps)?.firstChild;
  if (!next) return;
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
});

// Search and filters

const FACETS = {
  action: (_, variant) => [variant.action],
  kind: (object) => [object.kind],
  namespace: (object) => (object.namespace ? [object.namespace] : []),
  badge: (_, variant) => variant.badges.map(([, text]) => text),
  cluster: (_, variant) => variant.clusters.map((column) => clusters[column].name),
};
const selects = Object.entries(FACETS).flatMap(([name, valuesOf]) => {
  const values = distinct(objects.flatMap((object) => object.variants.flatMap((one) => valuesOf(object, one)))).sort();
  if (values.length < (name === 'badge' ? 1 : 2)) return [];
  const options = [new Option(`Any ${name}`, ''), ...values.map((value) => new Option(value, value))];
  return [element('select', { name, ariaLabel: name }, ...options)];
});
search.after(...selects);

function matches(object, variant, words) {
  if (!selects.every(({ name, value }) => !value || FACETS[name](object, variant).includes(value))) return false;
  if (words.length === 0) return true;
  const { rows, remarks, badges } = variant;
  const texts = () => [titleOf(object), ...remarks, ...badges.map(([, text]) => text), ...rows.map(({ text }) => text)];
  variant.text ??= [...texts(), ...FACETS.cluster(object, variant)].join('\n').toLowerCase();
  return words.every((word) => variant.text.includes(word));
}

let shown, listUpTo;

function draw() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  shown = objects
    .map((object) => ({ object, variants: object.variants.filter((variant) => matches(object, variant, words)) }))
    .filter(({ variants }) => variants.length > 0);
  count.value =
    shown.length < objects.length ? `${shown.length} of ${objects.length} shown` : `${objects.length} shown`;
  const only = form.elements.cluster?.value;
  drawGrid([...clusters.keys()].filter((column) => !only || clusters[column].name === only));
  list.replaceChildren();
  let room = OPEN_ROWS;
  listUpTo = paged({ parent: list }, shown, LISTED_OBJECTS, (match) => {
    const section = objectSection(match);
    const opened = match.variants.slice(0, OPEN_VARIANTS);
    const size = opened.reduce((sum, { rows }) => sum + rows.length + 10, 0);
    if (size <= room && (words.length > 0 || match.variants.some(({ routine }) => !routine))) {
      room -= size;
      section.show();
    }
    return section;
  });
}

/** `#Deployment.apps/shop/web`, with `@` and a column for one cluster's change. */
function follow(hash) {
  const [id, column] = hash.slice(1).split('@');
  if (!objects.some((object) => object.id === id)) return;
  if (!shown.some(({ object }) => object.id === id)) {
    form.reset();
    draw();
  }
  const at = shown.findIndex(({ object }) => object.id === id);
  listUpTo(at);
  const section = document.getElementById(id);
  section.show();
  const index = shown[at].variants.findIndex((one) => one.clusters.includes(Number(column)));
  section.lastChild.listUpTo?.(index);
  const variant = section.querySelectorAll('.variant')[index];
  variant?.show();
  (variant ?? section).firstChild.focus({ preventScroll: true });
  (variant ?? section).scrollIntoView();
}

function step(by) {
  const current = document.activeElement.closest('.object');
  const next = current ? (by > 0 ? current.nextSibling : current.previousSibling) : list.firstChild;
  (next?.querySelector('summary') ?? next)?.focus();
}

document.addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input, select')) return;
  const act = { '/': () => search.focus(), j: () => step(1), k: () => step(-1) }[event.key];
  if (!act) return;
  event.preventDefault();
  act();
});
form.addEventListener('input', draw);
form.addEventListener('submit', (event) => {
  event.preventDefault();
  step(1);
});
// A second click on the same link changes no hash.
document.addEventListener(
  'click',
  ({ target }) => target.closest('a')?.hash === location.hash && follow(location.hash),
);
window.addEventListener('hashchange', () => follow(location.hash));
for (const [id, open] of Object.entries({ expand: true, collapse: false })) {
  document.getElementById(id).onclick = () => list.querySelectorAll('.object').forEach((one) => (one.open = open));
}
document.getElementById('theme').onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
};

if (objects.length > 0) {
  form.hidden = false;
  draw();
  follow(location.hash);
}

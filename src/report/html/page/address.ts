// The view, as the end of the address keeps it: `#Deployment.apps/shop/web@3?kind=Deployment&q=image`.

export interface View {
  /** Of the item to show, or empty. */
  readonly id: string;
  /** The cluster whose change is meant. */
  readonly column?: number;
  /** The values of the search box and the lists, by name. */
  readonly filters: Readonly<Record<string, string>>;
}

export function viewOf(hash: string): View {
  const [, id = '', column, query] = /^#?([^@?]*)(?:@(\d+))?[^?]*(?:\?(.*))?$/.exec(hash) ?? [];
  const filters = Object.fromEntries(new URLSearchParams(query));
  return { id, column: column === undefined ? undefined : Number(column), filters };
}

export function hashOf({ id, column, filters }: View): string {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  return `#${id}${column === undefined ? '' : `@${column}`}${query && `?${query}`}`;
}

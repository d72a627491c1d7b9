// The address holds all that a reload, Back or a shared link must bring back, as in
// #search/products?by=text&query=tent.

/** The current {view, name, parameters}. The view and the name may be empty. */
export function address() {
  const [, view, name, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return {view, name, parameters: new URLSearchParams(query)};
}

/** The address of a view. Empty parameters are left out. */
export function hashOf(view, name, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#${view}${name ? `/${name}` : ''}${query.size > 0 ? `?${query}` : ''}`;
}

/** Adds a step to the history for what the current view is about to show. */
export function remember(parameters) {
  const {view, name} = address();
  const hash = hashOf(view, name, parameters);
  if (hash !== location.hash) history.pushState(null, '', hash);
}

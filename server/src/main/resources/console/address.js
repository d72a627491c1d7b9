// The address holds all that a reload, Back or a shared link must bring back, as in
// #search/products?by=text&query=tent. Each entry of the history also holds the sign-in that it
// belongs to, and how far its page was scrolled.

import {sessionId} from './session.js';

/** The current {view, name, parameters}. The view and the name may be empty. */
export function address() {
  const [, view, name, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return {view, name, parameters: Object.fromEntries(new URLSearchParams(query))};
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
  if (hash !== location.hash) history.pushState({session: sessionId()}, '', hash);
}

export const replaceAddress = hash => history.replaceState(history.state, '', hash);

/**
 * Marks the current entry as this sign-in's. A page cannot delete its history, so an entry of an
 * earlier sign-in is cut down to its view instead, before its collection and query are shown.
 */
export function claimAddress() {
  const [owner, session] = [history.state?.session ?? null, sessionId()];
  if (owner === session) return;
  history.replaceState({session}, '', owner === null ? location.href : hashOf(address().view));
}

export const saveScroll = () => history.replaceState({...history.state, scroll: scrollY}, '');

/** The browser cannot do this itself, since the page is still empty when Back arrives. */
export const restoreScroll = () => scrollTo(0, history.state?.scroll ?? 0);

// The message above the views. Both the page's own polling and the current view can set one.

import {Problem} from './api.js';
import {byId} from './dom.js';

const WAITING = 'Waiting for the server…';
const WAITING_AFTER_MILLIS = 2000;

/** By priority: if the page cannot list collections, that is also why a view's request fails. */
const failures = {page: null, view: null};
const slow = new Set();

/** Sets or, with null, clears the failure of 'page' or 'view'. */
export function report(source, error) {
  failures[source] = error;
  draw();
}

/**
 * Runs an action, says so if it is slow, and reports how it ended. Returns its error, or null.
 * After the signal aborts it reports nothing, because the user has moved on.
 */
export async function attempt(source, signal, action) {
  const timer = setTimeout(() => {
    slow.add(timer);
    draw();
  }, WAITING_AFTER_MILLIS);
  let failure = null;
  try {
    await action();
  } catch (error) {
    failure = error;
  }
  clearTimeout(timer);
  slow.delete(timer);
  if (!signal.aborted) failures[source] = failure;
  draw();
  return failure;
}

function draw() {
  const failure = failures.page ?? failures.view;
  const message = failure?.message ?? (slow.size > 0 ? WAITING : '');
  // What a key may not do is a limit, not an error, so it is not shown in red.
  const isCalm = !failure || (failure instanceof Problem && failure.status === 403);
  const banner = byId('problem');
  Object.assign(banner, {hidden: !message, className: isCalm ? 'calm' : 'problem'});
  // A screen reader announces each change to an alert, even to the same text.
  if (banner.textContent !== message) banner.textContent = message;
}

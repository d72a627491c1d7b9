// Shows the view that the address names, once the server can supply it.
//
// A view of one collection is a function of a visit: {collection, info, signal, attempt}.
// `collection` is the name in the address, which may be an alias, and `info` is the server's
// description. The signal aborts when the user leaves, so that a late reply never lands under
// another collection's name.

import {address, hashOf} from './address.js';
import {forgetKey, get, hasFilteredToken, hasKey, Problem, rememberKey, within} from './api.js';
import {showCollections, showFirstSteps} from './collections.js';
import {byId, el, update} from './dom.js';
import {showLive} from './live.js';
import {poll} from './poll.js';
import {showRecall} from './recall.js';
import {showRecords} from './records.js';
import {showReference} from './reference.js';
import {showSearch} from './search.js';

const OF_ONE_COLLECTION = new Map([
  ['search', showSearch],
  ['records', showRecords],
  ['live', showLive],
  ['recall', showRecall],
  ['api', showReference],
]);
const LISTING_SECONDS = 15;

let leave = new AbortController();

const currentView = () => (OF_ONE_COLLECTION.has(address().view) ? address().view : 'collections');

function reveal(view) {
  for (const section of document.querySelectorAll('main > section')) {
    section.hidden = section.id !== `view-${view}`;
  }
  byId('forget-key').hidden = !hasKey();
}

function report(message) {
  Object.assign(byId('problem'), {textContent: message, hidden: !message});
}

/** Runs an action, and shows why it failed or clears the last failure. Returns the failure. */
async function attempt(action) {
  const {signal} = leave;
  try {
    await action();
    if (!signal.aborted) report('');
    return null;
  } catch (error) {
    if (signal.aborted) return error;
    const refused = error.status === 401;
    report(refused && !hasKey() ? '' : error.message);
    if (refused) askForKey();
    return error;
  }
}

/** Ends the current visit, and returns the signal of the next. */
function startOver() {
  leave.abort();
  leave = new AbortController();
  byId('picker').hidden = true;
  return leave.signal;
}

function askForKey() {
  startOver();
  forgetKey();
  reveal('key');
  byId('key').focus();
}

/** Makes the top bar's links stay with a collection. */
function pointLinksAt(name) {
  for (const link of document.querySelectorAll('.top a')) {
    link.href = hashOf(link.dataset.view, name);
    link.ariaCurrent = link.dataset.view === currentView() ? 'page' : null;
  }
}

function offer(names, chosen) {
  const option = name => el('option', {defaultSelected: name === chosen}, name);
  const prompt = el('option', {defaultSelected: true, disabled: true}, 'Choose…');
  update(byId('collection'), ...(names.includes(chosen) ? [] : [prompt]), ...names.map(option));
  byId('collection').selectedIndex = Math.max(0, names.indexOf(chosen));
  byId('picker').hidden = names.length === 0;
}

async function listing(signal) {
  const init = {signal: within(LISTING_SECONDS, signal)};
  return {...await get('collections', init), ...await get('aliases', init)};
}

/** The collection behind a name. For one that is gone or damaged, the server's error says why. */
async function describe(name, {collections, damaged, aliases}, signal) {
  const target = aliases.find(each => each.alias === name)?.collection;
  const among = list => list.find(each => each.name === (target ?? name));
  if (among(collections)) return among(collections);
  if (among(damaged)) throw new Problem(among(damaged).detail);
  // A filtered token for an alias alone may search it, but is told nothing more about it.
  if (target && hasFilteredToken()) return {name: target};
  return get(`collections/${encodeURIComponent(name)}`, {signal});
}

/** Shows what the address names. Returns whether that follows the listing as it changes. */
async function show(signal) {
  const view = currentView();
  const {name, parameters} = address();
  const all = await listing(signal);
  const names = [...all.collections.map(each => each.name), ...all.aliases.map(each => each.alias)];
  const collection = name || names[0];
  pointLinksAt(names.includes(name) ? name : '');

  if (view === 'collections' || (!collection && view !== 'api')) {
    const isEmpty = names.length + all.damaged.length === 0;
    reveal(isEmpty ? 'empty' : 'collections');
    (isEmpty ? showFirstSteps : showCollections)(all);
    return true;
  }
  offer(names, collection);
  const info = collection && await describe(collection, all, signal);
  history.replaceState(null, '', hashOf(view, collection, Object.fromEntries(parameters)));
  pointLinksAt(collection);
  reveal(view);
  await OF_ONE_COLLECTION.get(view)({collection, info, signal, attempt});
  return false;
}

function visit() {
  const signal = startOver();
  report('');
  reveal(null);
  pointLinksAt(address().name);
  poll(signal, async () => {
    let follows;
    const failure = await attempt(async () => {
      follows = await show(signal);
    });
    return failure ? failure instanceof Problem && failure.mayPass : follows;
  });
}

byId('collection').onchange = event => {
  location.hash = hashOf(currentView(), event.target.value);
};
byId('forget-key').onclick = () => {
  report('');
  askForKey();
};
byId('key-form').onsubmit = event => {
  event.preventDefault();
  try {
    rememberKey(byId('key').value.trim());
    event.target.reset();
    visit();
  } catch (error) {
    report(error.message);
  }
};
addEventListener('hashchange', visit);
visit();

// Shows the view that the address names, and keeps it in step with the server's collections.
//
// A view of one collection is a function of {collection, info, signal}. `collection` is the name in
// the address, which may be an alias, and `info` is the server's description. The signal aborts
// when the user leaves or the name comes to mean another collection, so that a late reply never
// appears under the wrong name. A view may return a function, which gets each later description.

import {address, claimAddress, hashOf, replaceAddress, saveScroll} from './address.js';
import {collectionPath, forbidden, get, Problem, within} from './api.js';
import {damageNotice, showCollections, showFirstSteps} from './collections.js';
import {byId, el, update} from './dom.js';
import {showLive} from './live.js';
import {poll} from './poll.js';
import {showRecall} from './recall.js';
import {showRecords} from './records.js';
import {showReference} from './reference.js';
import {showSearch} from './search.js';
import {hasKey, keyAccepted, signIn, signOut, takeRefusal, token} from './session.js';
import {attempt, report} from './status.js';

const OF_ONE_COLLECTION = new Map([
  ['search', showSearch],
  ['records', showRecords],
  ['live', showLive],
  ['recall', showRecall],
  ['api', showReference],
]);
const LISTING_SECONDS = 15;

/** Aborts when the address changes. */
let visiting = new AbortController();
/** The view of one collection that is on screen, as {subject, controller, onUpdate}, or null. */
let opened = null;

const currentView = () => (OF_ONE_COLLECTION.has(address().view) ? address().view : 'collections');

function reveal(view) {
  for (const section of document.querySelectorAll('main > section')) {
    section.hidden = section.id !== `view-${view}`;
  }
  byId('forget-key').hidden = !hasKey();
}

function closeView() {
  opened?.controller.abort();
  opened = null;
  report('view', null);
  reveal(null);
}

async function openView(view, collection, info) {
  const subject = `${info?.name}/${info?.dimensions}`;
  if (opened?.subject === subject) {
    opened.onUpdate?.(info);
    return;
  }
  closeView();
  const opening = {subject, controller: new AbortController()};
  opened = opening;
  reveal(view);
  try {
    const {signal} = opening.controller;
    opening.onUpdate = await OF_ONE_COLLECTION.get(view)({collection, info, signal});
  } catch (error) {
    if (opened === opening) closeView();
    throw error;
  }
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
  const picker = byId('collection');
  update(picker, ...(names.includes(chosen) ? [] : [prompt]), ...names.map(option));
  // Setting it while the list is open would move the user's choice.
  if (!opened) picker.selectedIndex = Math.max(0, names.indexOf(chosen));
  byId('picker').hidden = names.length === 0;
}

const missing = name => (token()
  ? forbidden(`This token opens no collection named ${name}.`)
  : new Problem(`There is no collection named ${name}. It may have been dropped.`, 404));

/** Lists the collections, and brings the page up to date with them. */
async function refresh(signal) {
  const all = {...await get('collections', {signal}), ...await get('aliases', {signal})};
  keyAccepted();
  claimAddress();
  const view = currentView();
  const {name, parameters} = address();
  const names = [...all.collections.map(each => each.name), ...all.aliases.map(each => each.alias)];
  const collection = name || names[0];
  pointLinksAt(names.includes(name) ? name : '');

  if (view === 'collections' || (!collection && view !== 'api')) {
    showOverview(all, names.length + all.damaged.length === 0);
    return;
  }
  offer(names, collection);
  const target = all.aliases.find(each => each.alias === collection)?.collection;
  const isChosen = each => each.name === (target ?? collection);
  const damage = all.damaged.find(isChosen);
  const notices = [
    damage && damageNotice(damage, all.collections),
    target && el('p', {className: 'note'}, `${collection} is an alias of ${target}.`),
  ];
  update(byId('notices'), ...notices.filter(Boolean));

  let info = all.collections.find(isChosen);
  // The list leaves out a collection that a token opens only through an alias.
  if (!info && target && !damage) info = await get(collectionPath(collection), {signal});
  if (!info && collection) {
    closeView();
    if (damage) return;
    throw missing(collection);
  }
  if (!name) replaceAddress(hashOf(view, collection, parameters));
  pointLinksAt(collection);
  await openView(view, collection, info);
}

function showOverview(all, isEmpty) {
  if (isEmpty && token()) {
    reveal(null);
    throw forbidden('None of this token’s collections exists yet.');
  }
  reveal(isEmpty ? 'empty' : 'collections');
  (isEmpty ? showFirstSteps : showCollections)(all);
}

function leave() {
  visiting.abort();
  closeView();
  report('page', null);
  byId('picker').hidden = true;
  byId('notices').replaceChildren();
}

function visit() {
  leave();
  visiting = new AbortController();
  const {signal} = visiting;
  claimAddress();
  pointLinksAt(address().name);
  poll(signal, async () => {
    const failure = await attempt('page', signal, () => refresh(within(LISTING_SECONDS, signal)));
    if (failure?.status === 401 && !signal.aborted) askForKey(failure.message);
  });
}

function askForKey(refusal) {
  leave();
  if (hasKey()) {
    signOut(refusal);
    claimAddress();
    reload();
    return;
  }
  const earlier = takeRefusal();
  report('page', earlier && new Error(earlier));
  reveal('key');
  byId('key').focus();
}

/** Drops all that the page holds, also in hidden views, Swagger UI and requests under way. */
function reload() {
  // The old page stays on screen until the server sends the new one, which may take long.
  document.body.hidden = true;
  location.reload();
}

byId('collection').onchange = event => {
  location.hash = hashOf(currentView(), event.target.value);
};
byId('forget-key').onclick = () => askForKey();
byId('key-form').onsubmit = event => {
  event.preventDefault();
  try {
    signIn(byId('key').value.trim());
    event.target.reset();
    visit();
  } catch (error) {
    report('page', error);
  }
};
history.scrollRestoration = 'manual';
addEventListener('click', saveScroll, {capture: true});
addEventListener('hashchange', visit);
// A page that Back takes from the browser's cache may be from before a sign-out.
addEventListener('pageshow', event => event.persisted && reload());
visit();

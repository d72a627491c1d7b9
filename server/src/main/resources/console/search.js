// The search box, its hits, and where the search's time went.

import {address, hashOf, remember} from './address.js';
import {post, typedJson, typedNumber} from './api.js';
import {bar, byId, card, div, el, empty, legend, link, tile} from './dom.js';
import {millis, whole} from './format.js';
import {latestResult, PARTS, recordTable} from './results.js';
import {token} from './session.js';
import {looksLikeVector, randomVector, vectorJson} from './vectors.js';

/** For each way to search: its field of the request, the JSON of what was typed, and a hint. */
const MODES = {
  text: {field: 'text', json: JSON.stringify, hint: 'words to look for'},
  id: {field: 'id', json: JSON.stringify, hint: 'a stored record’s id'},
  vector: {field: 'vector', json: vectorJson, hint: '[0.12, -0.4, …] or base64'},
  tokens: {field: 'token_vectors', json: typed => typedJson('query', typed), hint: '[[0.12, -0.4, …], …]'},
};

const SCORES = {score: 'Score', vector_score: 'Vector', token_score: 'Tokens', text_score: 'Words', boost_score: 'Boost'};

const COUNTS = {
  visited: 'Codes scored',
  candidates: 'Vectors rescored',
  rounds: 'Rounds of reads',
  pages: 'Pages',
  runs: 'Runs of pages',
  prefetched_pages: 'Prefetched',
  wasted_pages: 'Wasted',
  stalls: 'Stalls',
};

export function showSearch({collection, info, signal: viewSignal}) {
  const [form, mode, box, alsoBox, result] = ['search-form', 'mode', 'query', 'also', 'search-result'].map(byId);
  const inputs = {by: mode, query: box, also: alsoBox, filter: byId('filter'), boost: byId('boost'), k: byId('k')};

  const search = latestResult(result, viewSignal, async signal => {
    // The query is taken from the address, since a text box would rewrite the line ends in an id.
    const {by, query, also, filter, boost, k} = inAddress();
    if (by === 'text' && looksLikeVector(query, info.dimensions) && !address().parameters.words) {
      return [vectorHint(collection, {query, filter, boost, k})];
    }
    const reply = await post(collection, 'search', {
      text: also ? JSON.stringify(also) : undefined,
      [MODES[by].field]: MODES[by].json(query),
      filter: typedJson('filter', filter),
      boost: typedJson('boost', boost),
      k: typedNumber(k),
      include: PARTS,
      // A profile counts work on the records that a token's filter hides, so the server refuses it.
      profile: token()?.filter ? undefined : true,
    }, signal);
    return [stages(reply), hits(reply.hits, collection, {filter, boost, k})];
  });

  // Gives a first search to someone who knows no id, in a collection with no text.
  function searchAnywhere() {
    mode.value = 'vector';
    mode.onchange();
    box.value = randomVector(info.dimensions).join(', ');
    form.requestSubmit();
  }

  form.onsubmit = event => {
    event.preventDefault();
    remember(Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.disabled ? '' : input.value])));
    search();
  };
  box.onkeydown = event => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  mode.onchange = () => {
    box.placeholder = MODES[mode.value].hint;
    alsoBox.disabled = mode.value === 'text';
  };

  const asked = inAddress();
  for (const [name, input] of Object.entries(inputs)) input.value = asked[name];
  mode.onchange();
  result.replaceChildren(empty(
    'Search by words, near a stored record or near a vector that you paste. ',
    el('button', {className: 'link', onclick: searchAnywhere}, 'Try a random vector')));
  if (asked.query) search();
}

function inAddress() {
  const {by, query = '', also = '', filter = '', boost = '', k = ''} = address().parameters;
  return {by: Object.hasOwn(MODES, by) ? by : 'text', query, also, filter, boost, k};
}

const vectorHint = (collection, parameters) => div('warning',
  'This looks like a vector, but the search is by text. ',
  link(hashOf('search', collection, {...parameters, by: 'vector'}), 'Search by vector'),
  ', or ',
  link(hashOf('search', collection, {...parameters, by: 'text', words: 'true'}), 'as words'),
  '.');

function stages({took_ms: took, profile}) {
  if (!profile) return card(`Took ${millis(took)}`);
  const staged = profile.search_ms + profile.rescore_ms + profile.fetch_ms;
  const parts = [
    ['Find candidates', profile.search_ms, 'teal'],
    ['Prefetch and rescore', profile.rescore_ms, 'amber'],
    ['Fetch records', profile.fetch_ms, 'indigo'],
    ['Queue and other', Math.max(0, took - staged), 'grey'],
  ].map(([name, ms, color]) =>
    ({label: `${name} ${millis(ms)}`, share: ms / Math.max(took, staged), color}));
  const counts = Object.entries(COUNTS).map(([field, name]) => tile(name, whole(profile[field]), ''));
  return card(`Took ${millis(took)}`, bar(parts), legend(parts), div('tiles counts', ...counts),
    profile.capped && div('note', 'This search reached its limit of candidates, so it may have missed some hits.'));
}

function hits(found, collection, parameters) {
  if (found.length === 0) return empty('No record matches. Try other words or a wider filter.');
  return div('card', recordTable(found, collection, parameters, [
    {title: 'Rank', figure: true, cell: (_, i) => whole(i + 1)},
    ...Object.entries(SCORES)
      .filter(([field]) => found.some(hit => field in hit))
      .map(([field, title]) => ({title, figure: true, cell: hit => hit[field]?.toPrecision(4) ?? '–'})),
  ]));
}

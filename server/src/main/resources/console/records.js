// Pages of a collection's records, in the order of their ids.

import {address, hashOf, remember} from './address.js';
import {post, typedJson} from './api.js';
import {byId, card, div, empty, link} from './dom.js';
import {whole} from './format.js';
import {latestResult, PARTS, recordTable} from './results.js';
import {token} from './session.js';

const PAGE_SIZE = 50;
/** The most ids that the server lists at once. */
const MAX_IDS = 10000;

export function showRecords({collection, signal: viewSignal}) {
  const [form, box, result] = ['records-form', 'records-filter', 'records-result'].map(byId);

  const browse = latestResult(result, viewSignal, async signal => {
    const {filter: typed = '', after} = address().parameters;
    const filter = typedJson('filter', typed);
    const ask = (route, fields) => post(collection, route, {filter, ...fields}, signal);
    const [{records, next}, {count}, firstIds] = await Promise.all([
      ask('list', {after: JSON.stringify(after), limit: PAGE_SIZE, include: PARTS}),
      ask('count'),
      // The server only lists forwards, so a page's position and the page before come from these.
      after !== undefined && ask('list', {limit: MAX_IDS, include: '[]'}),
    ]);
    if (count === 0) return [empty(noRecords(filter))];

    const start = firstIds ? firstIds.records.findIndex(({id}) => id === records[0]?.id) : 0;
    const range = start >= 0 && records.length < count
      ? `${whole(start + 1)}–${whole(start + records.length)} of `
      : '';
    const page = (title, id) => link(hashOf('records', collection, {filter, after: id}), title);
    return [card(`${range}${whole(count)} ${count === 1 ? 'record' : 'records'}`,
      recordTable(records, collection, {filter}),
      div('pages',
        after !== undefined && page('First page'),
        start > 0 && page('Previous page', firstIds.records[start - PAGE_SIZE - 1]?.id),
        next !== undefined && page('Next page', next)))];
  });

  form.onsubmit = event => {
    event.preventDefault();
    remember({filter: box.value});
    browse();
  };
  box.value = address().parameters.filter ?? '';
  browse();
}

function noRecords(filter) {
  if (filter) return 'No record matches this filter.';
  return token()?.filter ? 'No record matches this token’s filter.' : 'This collection has no records.';
}

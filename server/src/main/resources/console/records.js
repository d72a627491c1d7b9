// Pages of a collection's records, in the order of their ids.

import {address, hashOf, remember} from './address.js';
import {post, typedJson} from './api.js';
import {byId, card, div, empty, link, whileBusy} from './dom.js';
import {whole} from './format.js';
import {near, PARTS, recordTable} from './stored.js';

const PAGE_SIZE = 50;

export function showRecords({collection, signal, attempt}) {
  const [form, box, result] = ['records-form', 'records-filter', 'records-result'].map(byId);

  const browse = () => whileBusy(form, () => attempt(async () => {
    const {filter: typed = '', after} = Object.fromEntries(address().parameters);
    box.value = typed;
    result.replaceChildren();
    const filter = typedJson('filter', typed);
    const [{records, next}, {count}] = await Promise.all([
      post(collection, 'list', {filter, after: JSON.stringify(after), limit: PAGE_SIZE, include: PARTS}, signal),
      post(collection, 'count', {filter}, signal),
    ]);
    const page = (title, start) => link(hashOf('records', collection, {filter, after: start}), title);
    result.replaceChildren(count === 0
      ? empty(filter ? 'No record matches this filter.' : 'This collection has no records.')
      : card(`${whole(count)} ${count === 1 ? 'record' : 'records'}`,
        recordTable(records, near(collection, {filter})),
        div('pages', after !== undefined && page('First page'), next !== undefined && page('Next page', next))));
  }));

  form.onsubmit = event => {
    event.preventDefault();
    remember({filter: box.value});
    browse();
  };
  browse();
}

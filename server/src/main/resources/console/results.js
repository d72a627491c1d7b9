// What the Search and Records views share: fetching a result, and the table of records.

import {hashOf, restoreScroll} from './address.js';
import {Problem, within} from './api.js';
import {div, empty, link, table} from './dom.js';
import {poll} from './poll.js';
import {attempt} from './status.js';

export const PARTS = '["text","metadata"]';

/** After this long a request is sent again, in case its connection has died. */
const REPLY_SECONDS = 60;

/**
 * Returns a function that fills a container with the nodes from `read(signal)`. Each call cancels
 * the one before, so that an earlier reply never appears under a later query. While the server is
 * unavailable, `read` is called again.
 */
export function latestResult(container, viewSignal, read) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    const signal = AbortSignal.any([viewSignal, current.signal]);
    container.replaceChildren(empty('Loading…'));
    poll(signal, async () => {
      const failure = await attempt('view', signal, async () => {
        const nodes = await read(within(REPLY_SECONDS, signal));
        signal.throwIfAborted();
        container.replaceChildren(...nodes);
        restoreScroll();
      });
      if (!failure || signal.aborted) return false;
      const again = failure instanceof Problem && failure.isTemporary;
      container.replaceChildren(again ? empty('Trying again…') : '');
      return again;
    });
  };
}

/**
 * Records, each with a link to a search near it that has the given parameters. `figures` are
 * further columns, put first.
 */
export function recordTable(records, collection, parameters, figures = []) {
  const content = ({text, metadata}) => div('',
    text !== undefined && div('stored', text),
    metadata !== undefined && div('stored note', JSON.stringify(metadata)));
  const similar = ({id}) =>
    link(hashOf('search', collection, {...parameters, by: 'id', query: id}), 'Similar');
  return div('records', table([
    ...figures,
    {title: 'Id', cell: record => div('stored mono', record.id)},
    {title: 'Text and metadata', wide: true, cell: content},
    {title: '', figure: true, cell: similar},
  ], records));
}

// The table of records that a search and a listing both show.

import {hashOf} from './address.js';
import {div, link, table} from './dom.js';

export const PARTS = '["text","metadata"]';

/** Records with a link to those near each. `figures` are further columns, put first. */
export function recordTable(records, similar, figures = []) {
  const content = ({text, metadata}) => div('',
    text !== undefined && div('stored', text),
    metadata !== undefined && div('stored note', JSON.stringify(metadata)));
  return div('records', table([
    ...figures,
    {title: 'Id', cell: record => div('stored mono', record.id)},
    {title: 'Text and metadata', wide: true, cell: content},
    {title: '', figure: true, cell: record => link(similar(record.id), 'Similar')},
  ], records));
}

/** Returns the address of a search near an id, with the other parameters given. */
export const near = (collection, parameters) => id =>
  hashOf('search', collection, {...parameters, by: 'id', query: id});

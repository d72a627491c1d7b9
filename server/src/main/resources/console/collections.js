// The list of collections, with the RAM that each needs against its size on disk.

import {hashOf} from './address.js';
import {SERVER} from './api.js';
import {bar, byId, div, el, legend, link, table, tile, update} from './dom.js';
import {bytes, percent, recall, whole} from './format.js';
import {shortfall} from './recall.js';
import {hasKey, token} from './session.js';

const IN_RAM = {label: 'Needs RAM, and is in it', color: 'teal'};
const EVICTED = {label: 'Needs RAM, and is not in it', color: 'amber'};
const ON_DISK = {label: 'Stays on disk', color: 'grey'};

const COLUMNS = [
  {title: 'Name', wide: true, cell: names},
  {title: 'Vectors', wide: true, cell: vectors},
  {title: 'Records', figure: true, cell: c => whole(c.count)},
  {title: 'Segments', figure: true, cell: c => whole(c.segments)},
  {title: 'Awaiting graph', figure: true, cell: c => whole(c.awaiting_graph)},
  {title: 'RAM', figure: true, cell: c => bytes(c.ram_bytes)},
  {title: 'Disk', figure: true, cell: c => bytes(c.disk_bytes)},
  {title: 'Target recall', figure: true, cell: c => recall(c.recall)},
  {title: 'Measured', figure: true, cell: c => recall(c.measured_recall?.recall)},
  {title: 'RAM against disk', wide: true, cell: footprint},
];

export function showCollections({collections, damaged, aliases}) {
  const rows = collections.map(collection => ({
    ...collection,
    aliases: aliases.filter(each => each.collection === collection.name).map(each => each.alias),
  }));
  // A token may be allowed an alias and not the name behind it.
  const listed = new Set([...collections, ...damaged].map(collection => collection.name));
  rows.push(...aliases.filter(each => !listed.has(each.collection)).map(each => ({name: each.alias, aliases: []})));
  const sum = field => rows.reduce((total, row) => total + row[field], 0);
  update(byId('totals'),
    tile('Collections', whole(rows.length)),
    tile('Records', whole(sum('count'))),
    tile('RAM needed', bytes(sum('ram_bytes'))),
    tile('On disk', bytes(sum('disk_bytes'))),
    tile('RAM as a share of disk', percent(sum('ram_bytes') / sum('disk_bytes'))));
  update(byId('troubles'),
    ...damaged.map(each => damageNotice(each, collections)),
    ...collections.filter(shortfall).map(collection =>
      div('warning', el('strong', {}, `${collection.name}: `), shortfall(collection))));
  update(byId('collection-table'), table(COLUMNS, rows), legend([IN_RAM, EVICTED, ON_DISK]));
}

export function showFirstSteps() {
  const key = hasKey() ? ' -H "Authorization: Bearer $WINNOW_API_KEY"' : '';
  update(byId('first-file'),
    new Text(`winnow load embeddings.npy --records records.jsonl \\\n  --collection docs --url ${SERVER}`));
  update(byId('first-record'),
    new Text(`curl ${SERVER}/bulk${key} \\\n  -d '{"id": "a", "vector": [3, 4, 0, 0], "text": "red fox"}'`));
}

function vectors({dimensions, metric, bits, token_dimensions: tokens}) {
  if (!bits) return '–';
  return `${dimensions} dimensions, ${metric}, ${bits}-bit${tokens ? `; tokens of ${tokens}` : ''}`;
}

function names({name, aliases}) {
  const open = each => link(hashOf('search', each), each);
  const others = aliases.flatMap((alias, i) => [i === 0 ? 'alias ' : ', ', open(alias)]);
  return div('names', open(name), aliases.length > 0 && div('note', ...others));
}

/** A damaged collection that is also among `collections` still answers what it can. */
export function damageNotice({name, detail}, collections) {
  const state = collections.some(each => each.name === name) ? 'damaged' : 'out of service';
  const command = `winnow check -c ${name} --url ${SERVER}`;
  // A token with a filter may not check a collection.
  return div('problem', el('strong', {}, `${name} is ${state}: `), detail,
    !token()?.filter && div('', 'To see what is damaged, run ', el('code', {}, command), '.'));
}

function footprint({ram_bytes: ram, resident_bytes: resident, disk_bytes: disk}) {
  if (ram === undefined) return '–';
  const all = Math.max(ram, disk, 1);
  const held = Math.min(resident, ram);
  return bar([
    {...IN_RAM, share: held / all},
    {...EVICTED, share: (ram - held) / all},
    {...ON_DISK, share: (all - ram) / all},
  ]);
}

// The recall that a collection aims for and gets. Also runs tune, and draws recall against the
// number of candidates rescored.

import {forbidden, post, typedJson, typedNumber} from './api.js';
import {lineChart, loadCharts} from './chart.js';
import {byId, card, div, el, empty, table, tile, update} from './dom.js';
import {millis, recall, short, whole} from './format.js';
import {token} from './session.js';
import {report} from './status.js';

const COLUMNS = [
  ['Margin', 'margin', short],
  ['Gap', 'gap', short],
  ['Oversample', 'oversample', short],
  ['ef', 'ef', whole],
  ['Candidates', 'candidates', whole],
  ['Recall', 'recall', recall],
  ['Lower bound', 'recall_lower_bound', recall],
  ['Pages per query', 'pages_per_query', short],
  ['p50', 'p50_ms', millis],
  ['p99', 'p99_ms', millis],
].map(([title, field, format]) => ({title, figure: true, cell: row => format(row[field])}));

/** Says that a collection's searches find less than they aim for, or is null. */
export function shortfall({recall: target, measured_recall: measured}) {
  return measured?.recall < target
    ? `Recall falls short. Searches find ${recall(measured.recall)} of the true nearest `
      + `${whole(measured.k)}, and the target is ${recall(target)}.`
    : null;
}

/**
 * By collection, the reply to each measurement that has not been shown yet. A measurement can take
 * minutes and the server stops it if its request is aborted, so it outlasts the view.
 */
const measurements = new Map();

export function showRecall({collection, info, signal}) {
  if (token()?.filter) throw forbidden('A token with a filter cannot see or measure recall.');
  const [form, result] = ['tune-form', 'tune-result'].map(byId);
  const button = form.querySelector('button');

  async function showMeasurement() {
    button.disabled = true;
    report('view', null);
    result.replaceChildren(empty('Measuring… This goes on while you look at other views, '
      + 'and stops if you reload or close the page.'));
    const [outcome] = await Promise.allSettled([measurements.get(info.name)]);
    if (signal.aborted) return;
    measurements.delete(info.name);
    button.disabled = false;
    result.replaceChildren();
    if (outcome.status === 'rejected') {
      report('view', outcome.reason);
      return;
    }
    byId('apply').checked = false;
    draw(result, outcome.value, signal);
  }

  form.onsubmit = event => {
    event.preventDefault();
    if (button.disabled) return;
    measurements.set(info.name, measure(collection));
    showMeasurement();
  };
  form.reset();
  button.disabled = false;
  showStanding(info);
  result.replaceChildren(empty('Measure how many of the true nearest records each search depth finds. '
    + 'This scans the full vectors, so a large collection takes a while.'));
  if (measurements.has(info.name)) showMeasurement();
  return showStanding;
}

async function measure(collection) {
  const fields = {
    k: typedNumber(byId('tune-k').value),
    target: typedNumber(byId('target').value),
    filter: typedJson('filter', byId('tune-filter').value),
    apply: byId('apply').checked,
  };
  await loadCharts();
  return post(collection, 'tune', fields);
}

const SOURCES = {queries: 'recent queries', records: 'stored records', tune: 'tuning queries'};

function showStanding(info) {
  const {measured_recall: measured} = info;
  const note = measured
    ? `The last calibration, at ${new Date(measured.at).toLocaleString('en-GB')}, `
      + `measured recall at ${whole(measured.k)} over ${whole(measured.queries)} ${SOURCES[measured.source]}.`
    : 'This collection has not been calibrated yet.';
  update(byId('standing'), div('',
    shortfall(info) && div('warning', shortfall(info), ' Measure below to see what would help.'),
    div('tiles',
      tile('Target recall', recall(info.recall)),
      tile('Measured recall', recall(measured?.recall))),
    el('p', {className: 'note'}, note)));
}

const effort = ({margin, gap}) => `Margin ${short(margin)} with gap ${short(gap)}`;

function draw(result, {k, target, queries, settings, best, applied, advice}, signal) {
  const verdict = best
    ? `${effort(best)} reaches ${recall(target)}`
    : `No setting reaches ${recall(target)}`;
  const notes = [
    `Recall at ${whole(k)}, over ${whole(queries)} queries.`,
    applied ? 'That is now the collection’s recall.' : '',
    advice ?? '',
  ];
  const plot = div('');
  const isBest = row => row.margin === best?.margin && row.gap === best?.gap;
  result.replaceChildren(
    card(verdict, el('p', {className: 'note'}, notes.join(' ')), plot),
    div('card', table(COLUMNS, settings, row => (isBest(row) ? 'chosen' : ''))));

  // Several settings may share a number of candidates; the curve shows the best of them.
  const ordered = settings.toSorted((a, b) => a.candidates - b.candidates || a.recall - b.recall);
  const curve = [...new Map(ordered.map(row => [row.candidates, row])).values()];
  const column = field => curve.map(row => row[field]);
  lineChart(plot, {
    x: {
      label: 'candidates',
      scale: {time: false, distr: 2, range: (_, first, last) => [first - 0.25, last + 0.25]},
      axis: {label: 'Candidates rescored', splits: () => curve.map((_, i) => i)},
      format: whole,
    },
    y: {scale: {range: (_, min) => [Math.max(0, min - 0.02), 1.005]}, format: recall},
    lines: [
      {label: 'recall', color: 'teal', points: {show: true, size: 7}},
      {label: 'lower bound', color: 'grey', width: 1.5, points: {show: false}},
      {label: 'target', color: 'amber', width: 1.5, dash: [6, 5], points: {show: false}},
    ],
  }, [column('candidates'), column('recall'), column('recall_lower_bound'), curve.map(() => target)], signal);
}

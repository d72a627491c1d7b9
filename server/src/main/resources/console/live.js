// Latency, page reads and backoff state, from /metrics. It polls only while the view is on screen.

import {collectionPath, forbidden, get, getText, within} from './api.js';
import {lineChart, loadCharts} from './chart.js';
import {byId, tile} from './dom.js';
import {millis, short} from './format.js';
import {between, sample} from './metrics.js';
import {poll} from './poll.js';
import {token} from './session.js';
import {attempt} from './status.js';

const WINDOW_SECONDS = 10;
const HISTORY_SECONDS = 300;
const SCRAPE_SECONDS = 4;

const clock = seconds => new Date(1000 * seconds).toLocaleTimeString('en-GB');

export async function showLive({info: {name}, signal}) {
  if (token()) {
    throw forbidden('This token cannot read the live figures, which cover every collection. They need a key.');
  }
  byId('live-tiles').replaceChildren();
  byId('live-failures').hidden = true;
  annotate('Waiting for the first figures…');
  await loadCharts();
  signal.throwIfAborted();
  const charts = [
    timeChart('latency-chart', {p50: 'teal', p99: 'amber'}, signal),
    timeChart('pages-chart', {pages: 'teal', prefetched: 'indigo', stalls: 'amber'}, signal),
  ];
  let samples = [];
  let points = [];

  async function scrape() {
    const limited = within(SCRAPE_SECONDS, signal);
    const text = await getText('metrics', {signal: limited});
    const time = Date.now() / 1000;
    const own = sample(text, name, time);
    // Collections past the first 100 share a label. A dropped one has no label either, and must
    // not be shown with their traffic, so this request fails for it.
    if (!own) await get(collectionPath(name), {signal: limited});
    const now = own ?? sample(text, '_other', time);
    if (!now) return;
    // A restart resets the counters and may change the label, so earlier samples no longer compare.
    if (now.searches < samples.at(-1)?.searches || now.label !== samples.at(-1)?.label) samples = [];
    samples = samples.filter(earlier => earlier.time >= time - WINDOW_SECONDS);
    const recent = samples.length > 0 ? between(samples[0], now) : {};
    samples.push(now);
    points = [...points.filter(point => point.time > time - HISTORY_SECONDS), {time, ...recent}];
    charts.forEach(draw => draw(points));
    summarize(recent, now.values.get('backoff_eager') > 0, own === null);
  }

  poll(signal, async () => {
    const failure = await attempt('view', signal, scrape);
    if (failure === null || signal.aborted) return;
    samples = [];
    const last = points.at(-1);
    annotate(last ? `Stale: these figures are from ${clock(last.time)}.` : 'There are no figures.', true);
  });
}

function annotate(note, stale = false) {
  Object.assign(byId('live-note'), {textContent: note, className: stale ? 'warning' : 'note'});
  byId('view-live').classList.toggle('stale', stale);
}

function summarize(recent, eager, shared) {
  byId('live-tiles').replaceChildren(
    tile('Searches per second', short(recent.searches)),
    tile('p50', millis(recent.p50)),
    tile('p99', millis(recent.p99)),
    tile('Pages per search', short(recent.pages / recent.searches)),
    tile('Prefetching', eager ? 'Eager' : 'Backed off'));

  const failures = (recent.failures ?? []).map(([status, rate]) => `${short(rate)} with status ${status}`);
  Object.assign(byId('live-failures'), {
    hidden: failures.length === 0,
    textContent: `Searches are failing. Each second, across all collections: ${failures.join(', ')}.`,
  });

  const idle = failures.length > 0
    ? 'No recent search of this collection succeeded.'
    : 'No recent searches. Send some, for example with winnow loadgen, and they show here.';
  annotate([
    recent.searches > 0
      ? `Figures cover the last ${WINDOW_SECONDS} s; percentiles are estimated from histogram buckets.`
      : idle,
    shared ? 'This collection shares its metrics with all those past the first 100.' : '',
  ].join(' '));
}

/** Returns a function that draws the given fields of some points. */
function timeChart(id, colors, signal) {
  const fields = Object.keys(colors);
  const columns = points => ['time', ...fields].map(field => points.map(p => p[field] ?? null));
  let span = [null, null];
  const chart = lineChart(byId(id), {
    x: {
      label: 'time',
      scale: {range: () => span},
      axis: {space: 80},
      format: clock,
    },
    y: {scale: {range: (_, __, max) => [0, 1.1 * max || 1]}, format: short},
    lines: fields.map(label => ({label, color: colors[label]})),
  }, columns([]), signal);
  return points => {
    const last = points.at(-1).time;
    span = [Math.min(points[0].time, last - 60), last];
    chart.setData(columns(points));
  };
}

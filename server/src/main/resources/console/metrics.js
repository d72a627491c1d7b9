// Reads Prometheus text, and turns two scrapes into rates and percentiles.

const SERIES = /^winnow_(\w+)\{(.*)\} (\S+)$/gm;
const SEARCH_ROUTE = /\broute="[^"]*\/(search|search\/batch|rerank)"/;

/** The series under one collection label, or null if it has none. The time is in seconds. */
export function sample(text, collection, time) {
  const values = new Map();
  const buckets = [];
  for (const [, name, labels, value] of text.matchAll(SERIES)) {
    if (!labels.includes(`collection="${collection}"`)) continue;
    if (labels.includes('stage=') && !labels.includes('stage="total"')) continue;
    const bound = /\ble="([^"]+)"/.exec(labels)?.[1];
    if (bound) buckets.push([bound === '+Inf' ? Infinity : Number(bound), Number(value)]);
    else values.set(name, Number(value));
  }
  if (buckets.length === 0) return null;
  buckets.sort(([a], [b]) => a - b);
  const searches = buckets.at(-1)[1];
  return {label: collection, time, values, buckets, searches, failures: failedSearches(text)};
}

/** The count for each error status. The server keeps these for all collections together. */
function failedSearches(text) {
  const counts = new Map();
  for (const [, name, labels, value] of text.matchAll(SERIES)) {
    if (name !== 'http_requests_seconds_count' || !SEARCH_ROUTE.test(labels)) continue;
    const status = /\bstatus="([45]\d\d)"/.exec(labels)?.[1];
    if (status) counts.set(status, (counts.get(status) ?? 0) + Number(value));
  }
  return counts;
}

/** What happened between two samples. Percentiles are null if nothing was searched. */
export function between(before, after) {
  const seconds = after.time - before.time;
  const rate = name => (after.values.get(name) - before.values.get(name)) / seconds;
  const buckets = after.buckets.map(([bound, count], i) => [bound, count - before.buckets[i][1]]);
  return {
    searches: (after.searches - before.searches) / seconds,
    p50: quantileMillis(buckets, 0.5),
    p99: quantileMillis(buckets, 0.99),
    pages: rate('search_pages_total'),
    prefetched: rate('search_prefetched_pages_total'),
    stalls: rate('search_stalls_total'),
    failures: [...after.failures]
      .map(([status, count]) => [status, (count - (before.failures.get(status) ?? 0)) / seconds])
      .filter(([, perSecond]) => perSecond > 0),
  };
}

/** Interpolates within a cumulative bucket, as Prometheus does. */
function quantileMillis(buckets, quantile) {
  const rank = quantile * buckets.at(-1)[1];
  if (rank <= 0) return null;
  const i = buckets.findIndex(([, count]) => count >= rank);
  const [low, below] = buckets[i - 1] ?? [0, 0];
  const [high, upTo] = buckets[i];
  return 1000 * (high === Infinity ? low : low + ((high - low) * (rank - below)) / (upTo - below));
}

// Calls to the server. Paths are relative, so the console also works behind a proxy's prefix.

import {authorization} from './session.js';

export const SERVER = new URL('.', location).href.replace(/\/$/, '');

/** A failure whose message is meant for the user. It has no status if the server did not answer. */
export class Problem extends Error {
  constructor(message, status, code) {
    super(message);
    Object.assign(this, {status, code});
  }

  /** Whether the same request may soon succeed, as when the server is down, busy or recovering. */
  get isTemporary() {
    return [undefined, 429, 502, 503].includes(this.status) && this.code !== 'damaged';
  }
}

export const invalid = message => new Problem(message, 400);
export const forbidden = message => new Problem(message, 403);

export const collectionPath = name => `collections/${encodeURIComponent(name)}`;

/** A signal that also aborts after a time, since a frozen server neither answers nor hangs up. */
export const within = (seconds, signal) =>
  AbortSignal.any([signal, AbortSignal.timeout(1000 * seconds)]);

export async function getText(path, init = {}) {
  let reply, text;
  try {
    reply = await fetch(path, {...init, headers: authorization(), cache: 'no-store'});
    text = await reply.text();
  } catch (error) {
    if (error.name === 'AbortError') throw error;
    throw new Problem(`The server ${error.name === 'TimeoutError' ? 'does not answer' : 'cannot be reached'}.`);
  }
  if (reply.ok) return text;
  // A proxy's error page is not a problem document.
  const isProblem = reply.headers.get('Content-Type')?.startsWith('application/problem+json');
  const {detail, code} = isProblem ? JSON.parse(text) : {detail: `The server answered ${reply.status}.`};
  throw new Problem(detail, reply.status, code);
}

/** Parses JSON so that JSON.stringify() writes each number as it came, with no digit rounded. */
export const parseExactly = text => JSON.parse(text, (_, value, context) =>
  (typeof value === 'number' && context ? JSON.rawJSON(context.source) : value));

/** A JSON reply. The metadata of its hits or records is parsed exactly. */
export async function get(path, init) {
  const text = await getText(path, init);
  const reply = JSON.parse(text);
  const recordsOf = ({hits, records}) => hits ?? records ?? [];
  if (recordsOf(reply).some(record => record.metadata)) {
    recordsOf(parseExactly(text)).forEach(({metadata}, i) => Object.assign(recordsOf(reply)[i], {metadata}));
  }
  return reply;
}

/** Posts to a collection's route. Each field is JSON text, and an undefined one is left out. */
export function post(collection, route, fields, signal) {
  const members = Object.entries(fields)
    .filter(([, json]) => json !== undefined)
    .map(([name, json]) => `"${name}":${json}`);
  const path = `${collectionPath(collection)}/${route}`;
  return get(path, {method: 'POST', body: `{${members.join(',')}}`, signal});
}

/**
 * Checks that typed text is one JSON value and returns it as typed, or undefined if it is blank.
 * Parsing and writing it again would round long integers and drop repeated keys, which changes a filter.
 */
export function typedJson(what, text) {
  if (text.trim() === '') return undefined;
  try {
    JSON.parse(text);
  } catch (error) {
    throw invalid(`The ${what} is not valid JSON: ${error.message}`);
  }
  return text;
}

/** The JSON of a typed number, or undefined if it is blank, which leaves the server's default. */
export function typedNumber(text) {
  if (text.trim() === '') return undefined;
  return JSON.stringify(Number.isFinite(Number(text)) ? Number(text) : text);
}

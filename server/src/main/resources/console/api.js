// Calls to the server. Paths are relative, so the console also works behind a proxy's prefix.

const KEY = 'winnow.key';

export const SERVER = new URL('.', location).href.replace(/\/$/, '');

/** A failure whose message is meant for the user. */
export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may succeed later, as when the server is down or recovering. */
  get mayPass() {
    return this.status === undefined || this.status === 429 || this.status >= 500;
  }
}

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const forgetKey = () => sessionStorage.removeItem(KEY);
export const authorization = () =>
  hasKey() ? {Authorization: `Bearer ${sessionStorage.getItem(KEY)}`} : {};

export function rememberKey(key) {
  if (!/^[ -~]+$/.test(key)) throw new Problem('A key is made of printable ASCII characters.');
  sessionStorage.setItem(KEY, key);
}

/** Whether the key is a token that shows only some records. The server checks its signature. */
export function hasFilteredToken() {
  try {
    const claims = sessionStorage.getItem(KEY).split('.')[1];
    return Boolean(JSON.parse(atob(claims.replaceAll('-', '+').replaceAll('_', '/'))).filter);
  } catch {
    return false;
  }
}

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
  const detail = isProblem ? JSON.parse(text).detail : `The server answered ${reply.status}.`;
  throw new Problem(detail, reply.status);
}

export const get = async (path, init) => JSON.parse(await getText(path, init), keepLongIntegers);

/** Posts to a collection's route. Each field is JSON text, and an undefined one is left out. */
export function post(collection, route, fields, signal) {
  const members = Object.entries(fields)
    .filter(([, json]) => json !== undefined)
    .map(([name, json]) => `"${name}":${json}`);
  const path = `collections/${encodeURIComponent(collection)}/${route}`;
  return get(path, {method: 'POST', body: `{${members.join(',')}}`, signal});
}

/**
 * Checks that typed text is one JSON value and returns it as typed, or undefined if it is blank.
 * Writing it anew would round long integers and drop repeated keys, which changes a filter.
 */
export function typedJson(what, text) {
  if (text.trim() === '') return undefined;
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Problem(`The ${what} is not valid JSON: ${error.message}`);
  }
  return text;
}

/** The JSON of a typed number, or undefined if it is blank, which leaves the server's default. */
export function typedNumber(text) {
  if (text.trim() === '') return undefined;
  return JSON.stringify(Number.isFinite(Number(text)) ? Number(text) : text);
}

function keepLongIntegers(_, value, context) {
  const rounded = typeof value === 'number' && !Number.isSafeInteger(value);
  return rounded && /^-?\d+$/.test(context?.source) ? JSON.rawJSON(context.source) : value;
}

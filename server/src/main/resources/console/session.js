// The key that the tab is signed in with, kept in its session storage.

const KEY = 'winnow.key';
const ID = 'winnow.session';
const REFUSAL = 'winnow.refusal';

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

export const authorization = () =>
  hasKey() ? {Authorization: `Bearer ${sessionStorage.getItem(KEY)}`} : {};

/** The claims of the key if it is a token, or else null. Only the server checks its signature. */
export function token() {
  try {
    const encoded = sessionStorage.getItem(KEY).split('.')[1];
    const claims = JSON.parse(atob(encoded.replaceAll('-', '+').replaceAll('_', '/')));
    return claims.exp ? claims : null;
  } catch {
    return null;
  }
}

export function signIn(key) {
  if (!/^[ -~]+$/.test(key)) throw new Error('A key is made of printable ASCII characters.');
  sessionStorage.setItem(KEY, key);
}

/** Tells this sign-in from earlier ones in the tab. It is null until the server accepts a key. */
export const sessionId = () => sessionStorage.getItem(ID);

export function keyAccepted() {
  if (hasKey() && sessionId() === null) sessionStorage.setItem(ID, String(Math.random()));
}

/** Forgets the key. `refusal` is the server's reason, if it refused the key. */
export function signOut(refusal) {
  sessionStorage.clear();
  if (refusal) sessionStorage.setItem(REFUSAL, refusal);
}

/** Returns, once, the reason that was given to signOut(). */
export function takeRefusal() {
  const refusal = sessionStorage.getItem(REFUSAL);
  sessionStorage.removeItem(REFUSAL);
  return refusal;
}

// Vectors as people paste them.

import {invalid} from './api.js';

export const randomVector = dimensions =>
  Array.from({length: dimensions}, () => Number((Math.random() - 0.5).toFixed(3)));

/**
 * The JSON of base64, or of numbers as JSON, Python, NumPy or PyTorch print them. A word that is no
 * number is passed on, so that the server names it.
 */
export function vectorJson(typed) {
  const text = typed.trim();
  if (/^[A-Za-z0-9+/]+=*$/.test(text) && Number.isNaN(Number(text))) return JSON.stringify(text);
  if (/\.\.\.|…/.test(text)) {
    throw invalid('This vector was printed with its middle left out. Print vector.tolist() instead.');
  }
  // NumPy wraps each number of a list in its type, and puts an array's type after the brackets.
  const bare = text.replace(/\b(?:np|numpy)\.\w+\(([^()[\]]*)\)/g, '$1');
  const inside = /\[(.*)\]/s.exec(bare)?.[1] ?? bare;
  const numbers = inside.replace(/^\s*[[(]|[\])]\s*$/g, '');
  const words = numbers.split(/[\s,]+/).filter(word => word !== '');
  return JSON.stringify(words.map(word => (Number.isFinite(Number(word)) ? Number(word) : word)));
}

/** Whether text is more likely a pasted vector of these dimensions than words to look for. */
export function looksLikeVector(text, dimensions) {
  try {
    const vector = JSON.parse(vectorJson(text));
    if (typeof vector === 'string') return atob(vector).length === 4 * dimensions;
    const isLong = vector.length >= Math.min(dimensions, 8) || text.includes('[');
    return vector.length > 1 && isLong && vector.every(Number.isFinite);
  } catch {
    return false;
  }
}

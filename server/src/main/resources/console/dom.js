// The pieces that views are built from. Strings only ever become text nodes, never markup.

export const byId = id => document.getElementById(id);

export const color = name =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** An element. Children are nodes or text; null, undefined and false are left out. */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(child => child != null && child !== false));
  return element;
}

export const div = (className, ...children) => el('div', {className}, ...children);
export const link = (href, text) => el('a', {className: 'link', href}, text);
export const card = (title, ...children) => div('card', el('h2', {}, title), ...children);
export const empty = (...message) => div('card empty', ...message);

export const tile = (label, value, className = 'card') =>
  div(`tile ${className}`, el('span', {}, label), el('strong', {}, value));

/** Replaces an element's children only if they differ, so that a selection or the focus stays. */
export function update(element, ...children) {
  const same = children.length === element.childNodes.length
    && children.every((child, i) => child.isEqualNode(element.childNodes[i]));
  if (!same) element.replaceChildren(...children);
}

/**
 * A table whose columns are {title, cell(row, index), figure, wide}. Figures align right. On a
 * narrow screen each row becomes a block of labelled cells, in which a wide one has its own line.
 */
export function table(columns, rows, rowClass = () => '') {
  const cell = (tag, {title, figure, wide}, content) => {
    const element = el(tag, {className: figure ? 'figure' : wide ? 'wide' : ''}, content);
    element.dataset.label = title;
    return element;
  };
  const body = rows.map((row, i) =>
    el('tr', {className: rowClass(row)}, ...columns.map(c => cell('td', c, c.cell(row, i)))));
  return el('table', {className: 'grid'},
    el('thead', {}, el('tr', {}, ...columns.map(c => cell('th', c, c.title)))),
    el('tbody', {}, ...body));
}

/** A stacked bar of parts {label, share, color}, whose shares add up to at most 1. */
export const bar = parts => div('bar', ...parts.map(part => {
  const piece = swatch(part);
  piece.style.width = `${100 * part.share}%`;
  return piece;
}));

export const legend = parts =>
  div('legend', ...parts.map(part => el('span', {}, swatch(part), part.label)));

function swatch(part) {
  const piece = el('i', {title: part.label});
  piece.style.background = color(part.color);
  return piece;
}

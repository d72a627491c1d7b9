// Figures as people read them. A missing one is a dash.

const formatter = options => {
  const format = new Intl.NumberFormat('en', options);
  return value => (Number.isFinite(value) ? format.format(value) : '–');
};

export const whole = formatter({maximumFractionDigits: 0});
export const short = formatter({maximumSignificantDigits: 3});
export const percent = formatter({style: 'percent', minimumFractionDigits: 1});
/** Rounded down, so that a recall never looks better than it is, and only 1 is 100%. */
export const recall = formatter(
  {style: 'percent', minimumFractionDigits: 1, maximumFractionDigits: 2, roundingMode: 'floor'});
export const millis = value => (Number.isFinite(value) ? `${short(value)} ms` : '–');

export function bytes(count) {
  if (!Number.isFinite(count)) return '–';
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  let unit = 0;
  for (; count >= 1000 && unit < units.length - 1; unit++) count /= 1024;
  return `${short(count)} ${units[unit]}`;
}

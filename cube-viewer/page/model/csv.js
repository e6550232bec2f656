// Tables as CSV that a spreadsheet takes for data, never for formulas.

/** @typedef {(string | number)[][]} Table the first row names the columns */

/** @param {string | number} value */
function cell(value) {
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : '';
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Table} table */
export function toCsv(table) {
  return table.map((row) => `${row.map(cell).join(',')}\n`).join('');
}

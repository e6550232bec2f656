// Saves a view's picture as SVG or PNG, and its numbers as CSV.

import { toCsv } from '#viewer/model/csv.js';
import { menu } from '#viewer/ui/controls.js';
import { h } from '#viewer/ui/dom.js';

/** @import { Scene } from '#viewer/ui/scene.js' */
/** @import { ViewContent } from '#viewer/views/index.js' */

const PNG_ZOOM = 2;
const DOWNLOAD_STARTS_MILLISECONDS = 60_000;

/**
 * @param {string} name
 * @param {Blob} blob
 */
function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_STARTS_MILLISECONDS);
}

/**
 * @param {string} name
 * @param {Scene} scene
 */
function savePng(name, scene) {
  const canvas = h('canvas');
  scene.paint(canvas, PNG_ZOOM);
  canvas.toBlob((blob) => blob && download(name, blob));
}

/**
 * @param {string} id the view's, which names the files
 * @param {ViewContent} content
 */
function saveButtons(id, content) {
  const { plot } = content;
  const item = (/** @type {string} */ title, /** @type {() => void} */ onclick) =>
    h('button', { onclick }, title);
  const saveText = (/** @type {string} */ extension, /** @type {string} */ text) => {
    const type = extension === 'csv' ? 'text/csv' : 'image/svg+xml';
    download(`${id}.${extension}`, new Blob([text], { type }));
  };
  return [
    plot && item('Save as SVG', () => saveText('svg', plot.scene.toSvg())),
    plot && item('Save as PNG', () => savePng(`${id}.png`, plot.scene)),
    content.table && item('Save as CSV', () => saveText('csv', toCsv(content.table?.() ?? []))),
  ];
}

/** @param {() => {id: string, content: ViewContent}} current */
export function saveMenu(current) {
  return menu('save', 'Save', () => saveButtons(current().id, current().content));
}

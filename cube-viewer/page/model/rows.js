// The values: rows of one number per location, unpacked on demand. cube-viewer/rows.c packs them.

/** @import { PartReader } from '#viewer/model/parts.js' */

const CACHED_VALUES = 16 << 20;

/**
 * A chunk holds the lowest byte of every double, then the next byte of each, and so on.
 * @param {Uint8Array} planes
 */
function joinBytePlanes(planes) {
  const count = planes.length / 8;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < 8; plane++) {
    for (let i = 0; i < count; i++) bytes[i * 8 + plane] = planes[plane * count + i];
  }
  return new Float64Array(bytes.buffer);
}

export class RowStore {
  /** @type {Map<number, Promise<Float64Array>>} */
  #chunks = new Map();

  /**
   * @param {PartReader} readPart
   * @param {number} rowLength
   * @param {number} rowsPerChunk
   */
  constructor(readPart, rowLength, rowsPerChunk) {
    this.readPart = readPart;
    this.rowLength = rowLength;
    this.rowsPerChunk = rowsPerChunk;
  }

  /** @param {number} row */
  async row(row) {
    const chunk = await this.#chunk(Math.floor(row / this.rowsPerChunk));
    const start = (row % this.rowsPerChunk) * this.rowLength;
    return chunk.subarray(start, start + this.rowLength);
  }

  /** @param {number} index */
  #chunk(index) {
    const chunk = this.#chunks.get(index) ?? this.readPart(`rows-${index}`).then(joinBytePlanes);
    // A Map keeps the order of insertion, so its first key is the one unused for longest.
    this.#chunks.delete(index);
    this.#chunks.set(index, chunk);
    if (this.#chunks.size * this.rowsPerChunk * this.rowLength > CACHED_VALUES) {
      const [oldest] = this.#chunks.keys();
      this.#chunks.delete(oldest);
    }
    return chunk;
  }
}

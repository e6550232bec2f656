// Reads what cube-viewer embedded: named parts, each deflated and in base64.
//
// A large page is still being parsed when this code starts, so a part may have to be waited for.

/** @typedef {(name: string) => Promise<Uint8Array>} PartReader */

const POLL_MILLISECONDS = 15;

/** @param {string} name */
async function partText(name) {
  for (;;) {
    const element = document.getElementById(`part-${name}`);
    // The line end after an element shows that the parser has seen all of it.
    if (element?.nextSibling) return element.textContent ?? '';
    if (document.readyState !== 'loading') {
      throw new Error(`The page is incomplete: its part "${name}" is missing. Copy it again.`);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** @param {string} text */
function decodeBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @type {PartReader} */
export async function readPart(name) {
  const inflater = new DecompressionStream('deflate');
  const writer = inflater.writable.getWriter();
  writer.write(decodeBase64(await partText(name))).catch(() => {}); // the reader gets the error
  writer.close().catch(() => {});
  return new Uint8Array(await new Response(inflater.readable).arrayBuffer());
}

/**
 * The bytes that the element `id` holds, gzipped and in base64.
 * @param {string} id
 */
export async function unpack(id) {
  const text = atob(document.getElementById(id)?.textContent ?? "");
  const zipped = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) zipped[at] = text.charCodeAt(at);
  const stream = new Response(zipped).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The same, read as JSON. @param {string} id */
export const unpackJson = async (id) => JSON.parse(new TextDecoder().decode(await unpack(id)));

/** Undoes `pack` of lib/report/html.ts. */
export function unpack(packed: string): Promise<string> {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
}

/** The text of one of the page's blocks of data. */
export function block(id: string): string {
  return document.getElementById(id)?.textContent ?? '';
}

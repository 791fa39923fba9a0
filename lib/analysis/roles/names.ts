// Takes out of a file's name what differs from run to run: its folder, its version and any random part.
const LONGEST_NAME = 255;
const KERNEL_NAME_BYTES = 15;
const ALL_RANDOM = '(random)';

const UUID = /(?:^|[-_.])[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
const VERSION = /(?<!x86)[-_.]v?\d+(\.\d+)*(-(alpha|beta|rc|dev|snapshot)\d*)?(_x\d+)?(?=$|[-_.])/gi;
/** As mktemp and Python's tempfile make them, however much they happen to look like words. */
const TEMPORARY = /^tmp(?:\.[A-Za-z0-9]{10}|[a-z0-9_]{8})(?=$|\.)/;

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

/** Shorter ones can be words, such as `facade` and `ed25519`. */
export const isLongHex = (text: string): boolean => /^[0-9a-f]{8,}$/i.test(text);

/** Case and digits change too often for words, as in `Xa3fQ9` and not in `processChild` or `arm64v8`. */
function isJumbled(part: string): boolean {
  const pieces = part.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const inWords = pieces.filter((piece) => /^[A-Z]?[a-z]{2,}$/.test(piece) && /[aeiou]/i.test(piece)).join('');
  const isMixed = /[a-z]/.test(part) && /[A-Z]/.test(part);
  return pieces.length >= (isMixed ? 3 : 5) && pieces.length * 3 > part.length && inWords.length * 2 <= part.length;
}

function isRandom(part: string): boolean {
  return part.length >= 6 && (isLongHex(part) || /^(?=.*\d)[0-9a-f]+$/i.test(part) || isJumbled(part));
}

function withoutRandomParts(name: string): string {
  const rest = name
    .replace(TEMPORARY, 'tmp')
    .replace(UUID, '')
    .replace(/(?<=.)[-_.]([a-z0-9]+)(?=$|[-_.])/gi, (whole, part: string) => (isRandom(part) ? '' : whole))
    .replace(/^[0-9a-f]{8,}(?=$|[-_.])/i, '');
  const lostItsStart = rest !== name && /^(?![^-_.])/.test(rest) && /^[^-_.]/.test(name);
  return lostItsStart ? (/^[-_]./.test(rest) ? rest.slice(1) : ALL_RANDOM + rest) : rest;
}

export function steadyName(name: string): string {
  const short = name.slice(0, LONGEST_NAME);
  const plain = withoutRandomParts(short)
    .replace(VERSION, '')
    .replace(/^(php|ruby|perl)\d+$/, '$1');
  return plain || short;
}

/** The kernel's cut can leave too little of a random part to tell it by. */
export function steadyKernelName(name: string): string {
  return steadyName(name.length === KERNEL_NAME_BYTES ? name.replace(/(?<=.)[-_.][a-f]*\d[0-9a-f]*$/, '') : name);
}

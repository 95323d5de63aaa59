/** Finds planted markers and control characters in what ranklens writes. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** In lower-case letters alone, so that nothing about it looks like a secret. */
export function marker(place: string): string {
  return `zqx${place}zqx`;
}

/** The data of a page, inflated. Empty for any other text. */
export function pageData(page: string): string {
  const data = /<script id="data"[^>]*>([^<]*)</.exec(page)?.[1];
  return data === undefined ? '' : gunzipSync(Buffer.from(data, 'base64')).toString('latin1');
}

/** Of any output: a page's data and a gzip file are inflated too. */
export function markersIn(output: string | Buffer): string[] {
  const bytes = Buffer.from(output);
  const text = bytes.toString('latin1');
  const inflated = text.startsWith('\x1f\x8b') ? gunzipSync(bytes).toString('latin1') : pageData(text);
  return [...new Set(`${text}\n${inflated}`.match(/zqx[a-z]+?zqx/g))];
}

/** Each as `file: marker`. */
export function markersUnder(folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return files.flatMap((file) => {
    const path = join(folder, file);
    const found = [...markersIn(file), ...(statSync(path).isFile() ? markersIn(readFileSync(path)) : [])];
    return found.map((word) => `${file}: ${word}`);
  });
}

/** C0 but for the newline, DEL, C1, and those that reorder text or break its lines. */
export function controlsIn(text: string): string[] {
  const isControl = (code: number): boolean =>
    (code < 0x20 && code !== 0x0a) ||
    (code >= 0x7f && code <= 0x9f) ||
    [0x61c, 0x200e, 0x200f].includes(code) ||
    (code >= 0x2028 && code <= 0x202e) ||
    (code >= 0x2066 && code <= 0x2069);
  return [...text].filter((character) => isControl(character.codePointAt(0) ?? 0));
}

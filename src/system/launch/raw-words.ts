/**
 * Words that may not be UTF-8. Node turns a stray byte into U+FFFD, but the kernel still has it. As with Python's
 * surrogateescape, a lone surrogate from U+DC80 to U+DCFF stands for such a byte.
 */
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

const ESCAPE = 0xdc00;

export function wordOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE + byte)).join('');
}

export function bytesOf(text: string): Buffer {
  const pieces = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    pieces.map((piece, at) => (at % 2 === 0 ? Buffer.from(piece) : Buffer.of(piece.charCodeAt(0) - ESCAPE))),
  );
}

export function isGarbled(text: string): boolean {
  return text.includes('\ufffd');
}

export function readWords(file: 'cmdline' | 'environ'): string[] {
  const words = readFileSync(`/proc/self/${file}`, 'latin1').split('\0').slice(0, -1);
  return words.map((word) => wordOf(Buffer.from(word, 'latin1')));
}

/** The last words of this process's command line, as they were given. */
export function exactArguments(last: readonly string[]): string[] {
  return last.some(isGarbled) ? readWords('cmdline').slice(-last.length) : [...last];
}

export function exactVariable(name: string): string {
  const entry = readWords('environ').find((word) => word.startsWith(`${name}=`));
  return entry?.slice(name.length + 1) ?? '';
}

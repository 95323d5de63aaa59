/** Quoting for a POSIX shell. Every name in a command that ranklens suggests or writes goes through here. */

/** Characters that could move the cursor, recolour the screen or reorder its text. */
export const CONTROL_CHARACTERS = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** `$(…)` drops the newlines that end its output. The last character of a shell's default IFS is one. */
const NEWLINE = `\${IFS#??}`;

function octalBytes(text: string): string {
  const bytes = [...new TextEncoder().encode(text)];
  return bytes.map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
}

/** The shell's printf makes the word from octal escapes. `$'…'` would be shorter, but dash does not know it. */
function throughPrintf(word: string): string {
  const body = word.replace(/(?<!\n)\n+$/, '');
  const format = body.replace(/^-|[^\w./+@=:, -]/gu, octalBytes);
  return `"$(printf '${format}')${NEWLINE.repeat(word.length - body.length)}"`;
}

/** Text that a shell reads back as this one word, and that holds no control character. */
export function quoteForShell(word: string): string {
  if (/^[\w./+@%:,-][\w./+@%=:,-]*$/.test(word)) return word;
  return word.search(CONTROL_CHARACTERS) < 0 ? `'${word.replaceAll("'", "'\\''")}'` : throughPrintf(word);
}

/** For a file or a folder, which a command would take for an option if it began with a dash. */
export function quotePath(path: string): string {
  return quoteForShell(path.startsWith('-') ? `./${path}` : path);
}

export function commandLine(words: readonly string[]): string {
  return words.map(quoteForShell).join(' ');
}

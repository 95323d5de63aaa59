/** For results that are kept. It takes about as long as hashing and writing the bytes that it saves. */
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

/** The most that Node reads at once. */
export const LARGEST_RESULT = 2 ** 31 - 1;

export function compress(bytes: Uint8Array): Uint8Array {
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
}

export function decompress(bytes: Uint8Array): Uint8Array {
  return brotliDecompressSync(bytes, { maxOutputLength: LARGEST_RESULT });
}

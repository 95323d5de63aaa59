/** The page that `run` leaves in a recording's folder. */
import { join } from 'node:path';
import { ownPath, startsLike } from '../system/own-files.js';
import { replaceFile } from '../system/replace-file.js';

export const PAGE_NAME = 'report.html';

export const isOurPage = startsLike(
  /^<!doctype html>\n.*"Content-Security-Policy".*<title>[^<]* \xc2\xb7 ranklens<\/title>/s,
);

/** Returns the path, which is another than report.html if the user has a file of that name. */
export async function savePageIn(folder: string, page: string): Promise<string> {
  const path = ownPath(join(folder, PAGE_NAME), isOurPage);
  await replaceFile(path, page);
  return path;
}

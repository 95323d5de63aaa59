/** Time goes to opening, closing, looking up, seeking in and syncing files, and not to their data. */
import { fileLibraryOf } from '../../analysis/io/calls.js';
import { describeBytes, describeNs } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { predicted } from '../waste.js';
import { findWastes, METADATA_CAUSES, type MetadataCause } from './causes.js';
import { type IoLoss, isManyFiles, weighIo } from './shared.js';

interface Wording {
  title: string;
  doing: string;
  fix: string;
}

function wordingOf({ cause, path, files: file, language, data, entry }: IoLoss<MetadataCause>): Wording {
  const isFortran = language === 'Fortran';
  const library = fileLibraryOf(entry);
  if (cause === 'syncs' && library !== null)
    return {
      title: 'A file is flushed too often',
      doing: `flushing ${file}, again and again`,
      fix: `Call ${library === 'HDF5' ? 'H5Fflush' : 'nc_sync or nf90_sync'} only where the file must be readable, such as every few minutes.`,
    };
  if (cause === 'syncs')
    return {
      title: 'Data is forced to the disk too often',
      doing: `waiting for ${file} to reach the disk, again and again`,
      fix: 'Call fsync only where a crash of the node must not lose the data, such as once at the end of a checkpoint.',
    };
  if (cause === 'look-ups')
    return {
      title: 'Files are looked up again and again',
      doing: `asking about ${file}`,
      fix: `Call ${isFortran ? 'INQUIRE' : 'stat or access'} less often, such as every few seconds, and on one rank only.`,
    };
  if (cause === 'seeks')
    return {
      title: 'A file is repositioned again and again',
      doing: `moving about in ${file}`,
      fix: `Go through the file in order, with no ${isFortran ? 'REWIND, BACKSPACE or POS=' : 'seek'} for each item, or keep its data in memory.`,
    };
  if (cause === 'listings')
    return {
      title: 'A folder is listed again and again',
      doing: `listing ${file}`,
      fix: 'List the folder once and keep the names, or ask for the one file that is needed.',
    };
  if (cause === 'locks')
    return {
      title: 'A file is locked again and again',
      doing: `locking ${file}`,
      fix: 'Take the lock once for many items, or give each process a file of its own.',
    };
  if (cause === 'truncations')
    return {
      title: 'A file is written over again and again',
      doing: `emptying and rewriting ${file}`,
      fix: `Keep the data in an array${isFortran ? ', in place of REWIND and WRITE' : ''}. If the file is needed, write it less often.`,
    };
  if (isManyFiles(path))
    return {
      title: 'The data is in many small files',
      doing: `opening and closing ${file}`,
      fix: 'Put the data of many steps in one file, and keep that open.',
    };
  return {
    title: 'A file is opened and closed again and again',
    doing: `opening and closing ${file}`,
    fix:
      data?.operation === 'read'
        ? 'Read the file once, before the loop, and keep its values in memory.'
        : `Move the ${isFortran ? 'OPEN' : 'opening'} in front of the loop and the ${isFortran ? 'CLOSE' : 'closing'} behind it.`,
  };
}

export const fileMetadata: Rule<'file-metadata'> = (facts) => {
  const wastes = findWastes(facts.summary.ranks, METADATA_CAUSES);
  const loss = weighIo<MetadataCause>(facts, wastes);
  if (loss === null) return [];
  const { title, doing, fix } = wordingOf(loss);
  const { who, ns, where, data } = loss;
  const moved = data?.moved
    ? `, to ${data.operation} ${describeBytes(data.moved.bytes)} in pieces of ${describeBytes(Math.round(data.requestBytes))}`
    : '';
  return [
    {
      id: 'file-metadata',
      title,
      evidence: [
        `${who} spends ${describeNs(ns)}${where} ${doing}${moved}.`,
        ...loss.others,
        predicted('only the time of the data itself is left'),
      ].join('\n'),
      fix,
      ...loss.claim,
    },
  ];
};

import { ACTIVITIES } from '../../model/activities.js';
import { describeLine } from '../../model/wording.js';
import type { Report } from '../schema.js';
import { asSeconds, LOCATION_FIELDS, type Table, tableOf, type View } from '../views/table.js';
import { describeElsewhere, OWN_CODE_TITLE } from './wording.js';

const NO_STACKS = 'No samples with call stacks.';

export function ownCodeTable({ ownCode: { functions } }: Report): Table {
  const callsAny = functions.some(({ elsewhere }) => elsewhere.length > 0);
  return tableOf({ title: OWN_CODE_TITLE, whenEmpty: NO_STACKS }, functions, [
    { field: 'module', value: (row) => row.module },
    ...LOCATION_FIELDS,
    { title: 'seconds', field: 'seconds', value: (row) => row.seconds, format: asSeconds },
    { title: 'own', field: 'ownSeconds', value: (row) => row.ownSeconds, format: asSeconds },
    { title: callsAny ? 'elsewhere' : undefined, value: (row) => describeElsewhere(row, asSeconds) },
    { title: 'function', value: ({ name, location }) => `${name}  ${describeLine(location)}`.trimEnd() },
  ]);
}

function libraryCallsTable({ ownCode: { calls } }: Report): Table {
  const heading = { title: 'Calls into libraries, by CPU seconds', whenEmpty: 'No samples in libraries.' };
  return tableOf(heading, calls, [
    ...LOCATION_FIELDS,
    { field: 'kind', value: (row) => row.kind },
    { title: 'seconds', field: 'seconds', value: (row) => row.seconds, format: asSeconds },
    { title: 'kind', value: (row) => ACTIVITIES[row.kind].words },
    { title: 'call', field: 'entry', value: (row) => row.entry },
    { title: 'library', field: 'library', value: (row) => row.library },
    { title: 'line', value: (row) => describeLine(row.location) || null },
    { title: 'function', value: (row) => row.location.function },
  ]);
}

export const OWN_CODE_VIEWS = {
  'own-code': { help: 'CPU time of your functions, with the libraries that each calls', table: ownCodeTable },
  'library-calls': { help: 'the same for each line that calls a library', table: libraryCallsTable },
} satisfies Record<string, View>;

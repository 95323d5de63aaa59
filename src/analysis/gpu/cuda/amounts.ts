export { selectedEntries } from '../events.js';

import { scratchRoot } from './ranklens.js';

export function setup(): void {
  scratchRoot();
  // Libraries take other paths with these set, and users' jobs run without them.
  delete process.env.NO_COLOR;
  delete process.env.FORCE_COLOR;
}

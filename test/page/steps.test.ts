import { expect, it } from 'vitest';
import { frozenExample } from '../gallery/frozen.js';
import { SERIAL_STEP } from '../gallery/steps.js';
import { hasBrowser, openPage, writePage } from '../support/browser.js';
import { column } from './support.js';

it.skipIf(!hasBrowser())(
  "a script's finding leads to its steps, with the way to each one's page",
  async () => {
    const page = await openPage(await writePage('report', await frozenExample(SERIAL_STEP, 'faulty')));
    await page.locator('.findings').getByRole('link', { name: 'Steps' }).first().click();
    await page.getByRole('heading', { name: 'Steps', level: 1 }).waitFor();
    expect((await column(page, 'Ranks')).filter((cell) => /\d/.test(cell))).toEqual(['1', '1', '2']);
    expect(await page.locator('.notice').textContent()).toMatch(/other views show step 3.*--step N/);
  },
);

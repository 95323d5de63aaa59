import { canRun, LAYERS, measure } from '../test/io/layers.js';
import { type Benchmark, type Figure, figure } from './support/benchmark.js';

const BLOCKS = Number(process.env.BLOCKS ?? 6000);

export const fileTime: Benchmark = {
  name: 'file-time',
  method: `a file's reported seconds against a clock round its calls, in the same run, at the default rate. Each layer
moves up to ${BLOCKS} blocks of 256 kB a file. LAYER=a,b picks the layers whose name has one of those texts.`,
  canRun: () => true,
  async measure() {
    const texts = (process.env.LAYER ?? '').split(',');
    const figures: Figure[] = [];
    for (const layer of LAYERS.filter(({ name }) => texts.some((text) => name.includes(text)))) {
      for (const { name, seconds, reported } of canRun(layer) ? await measure(layer, BLOCKS) : []) {
        const found = reported?.seconds ?? 0;
        const label = `${layer.name}, ${name}: reported ${found.toFixed(2)} s, timed ${seconds.toFixed(2)} s`;
        figures.push(figure(label, '% off', 100 * Math.abs(found / seconds - 1), 15));
      }
    }
    return figures;
  },
};

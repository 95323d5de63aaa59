/** The dependences that go through memory. The code alone can't show them, as they rest on where the arrays lie. */
import type { Chain, Dependence } from '../../model/loops.js';
import type { Sample } from './solve.js';
import { addressIn, type LoopArray, type Member } from './streams.js';

export function scaleChain({ adds, multiplies, divisions }: Chain, factor: number): Chain {
  return { adds: adds * factor, multiplies: multiplies * factor, divisions: divisions * factor };
}

/** A load behind a store in the same array reads what an earlier pass of the sweep wrote. Chains are of a pass. */
function carriedIn({ members }: LoopArray, passes: number): Dependence[] {
  const found = members.flatMap((store) =>
    members.flatMap((load) => {
      const behind = store.offset - load.offset;
      const passesBack = Math.ceil(behind / store.step);
      const place = Math.abs(behind % store.step);
      const { bytes, elements, isStore, line, chains } = store.planned;
      const meets =
        place < bytes * elements || Math.abs(store.step) - place < load.planned.bytes * load.planned.elements;
      // The previous row of a grid was written in another sweep. Estimates of a sweep are a little long or short.
      if (!isStore || !load.planned.isLoad || !meets || !(passesBack > 0) || passesBack >= 0.7 * passes)
        return [];
      const chain = chains.find(([from]) => from === load.index)?.[1];
      return { passesBack, line, chain: chain ? scaleChain(chain, 1 / passesBack) : null };
    }),
  );
  const nearest = found.sort((a, b) => Number(!a.chain) - Number(!b.chain) || a.passesBack - b.passesBack)[0];
  return nearest ? [{ kind: 'memory', line: nearest.line, chain: nearest.chain }] : [];
}

/** Whether the rest of the store's sweep reaches what the rest of the load's does, at another pace. */
function crosses(store: Member, load: Member, samples: readonly Sample[]): boolean {
  const isDense = ({ step, planned }: Member): boolean => Math.abs(step) <= planned.bytes * planned.elements;
  if (store.step === load.step || store.step === 0 || !(isDense(store) || isDense(load))) return false;
  const reach = (sample: Sample, member: Member): [number, number] => {
    const ends = [addressIn(sample, member), addressIn(sample, member) + sample.passesLeft * member.step];
    return [Math.min(...ends), Math.max(...ends)];
  };
  const crossing = samples.filter((sample) => {
    const [a, b] = [reach(sample, store), reach(sample, load)];
    return a[0] <= b[1] && b[0] <= a[1];
  });
  return crossing.length > samples.length / 4;
}

export function memoryDependences(
  arrays: readonly LoopArray[],
  samples: readonly Sample[],
  passes: number,
): Dependence[] {
  return arrays.flatMap((array): Dependence[] => {
    const store = array.members.find(({ planned }) => planned.isStore);
    if (store === undefined) return [];
    const { line, step } = store.planned;
    if (step === null) return [{ kind: 'scatter', line, chain: null }];
    const loads = arrays.flatMap(
      (other) => (other !== array && other.members.find(({ planned }) => planned.isLoad)) || [],
    );
    const kind = loads.some((load) => crosses(store, load, samples)) ? 'memory' : 'possible-alias';
    return [
      ...(store.step === 0 ? [] : carriedIn(array, passes)),
      ...(loads.length > 0 ? [{ kind, line, chain: null } as const] : []),
    ];
  });
}

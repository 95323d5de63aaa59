/** Where a loop of machine code is in the source, and which compiler made it. */
import { basename } from 'node:path';
import { groupBy, maxOf, minOf } from '../../model/collections.js';
import type { LoopPlan } from '../../model/loop-plans.js';
import type { ModuleAddress, ResolvedAddress, SourceLocation } from '../../model/names.js';
import { readUnitRanges } from '../elf/aranges.js';
import { Attribute, readCompilationUnits } from '../elf/dwarf.js';
import type { ElfFile } from '../elf/file.js';
import { producerOf } from '../names/optimisation.js';
import type { NaturalLoop } from './control-flow.js';

export type Resolve = (address: ModuleAddress) => ResolvedAddress | undefined;

export interface LoopSource extends Pick<LoopPlan, 'location' | 'headLine' | 'firstLine' | 'lastLine'> {
  /** The calls through which its function was inlined, and that function. */
  scope: string;
  lineAt(address: ModuleAddress): number | null;
}

/** Compilers give a few instructions of a loop the line of its caller. */
const MOST = 0.7;

export function ownAddresses(loop: NaturalLoop): ModuleAddress[] {
  return loop.blocks.flatMap((block) =>
    block.loop === loop ? block.steps.map(({ address }) => address) : [],
  );
}

/** The jumps that repeat or leave the loop, and the comparisons before them. They have the line of its `for` or `do`. */
export function controlAddresses(loop: NaturalLoop): ModuleAddress[] {
  const inside = new Set(loop.blocks);
  const own = loop.blocks.filter((block) => block.loop === loop);
  const exits = own.filter(({ successors }) => successors.some((each) => !inside.has(each)));
  const last = exits.filter((block) => loop.latches.includes(block));
  const blocks = [last, exits, loop.latches].find((some) => some.length > 0) ?? [];
  return blocks.flatMap(({ steps }) => steps.slice(-2).map(({ address }) => address));
}

function framesOf(found: ResolvedAddress | undefined): SourceLocation[] {
  return found ? [found, ...found.inlined] : [];
}

function scopeOf(frames: readonly SourceLocation[], depth: number): string | null {
  const frame = frames[depth];
  if (frame === undefined) return null;
  return [...frames.slice(0, depth).map(({ line }) => line), frame.function, frame.file].join(' ');
}

/** `addresses` are those of its instructions that were looked up. */
export function sourceOf(
  loop: NaturalLoop,
  addresses: readonly ModuleAddress[],
  resolve: Resolve,
): LoopSource {
  const stacks = addresses
    .map((address) => framesOf(resolve(address)))
    .filter((frames) => frames.at(-1)?.line);
  const controls = controlAddresses(loop);
  let [depth, scope, frame] = [0, '', framesOf(resolve(loop.header.start))[0]];
  for (let level = 0; ; level++) {
    const scopes = [...groupBy(stacks, (frames) => scopeOf(frames, level))];
    const [commonest, members = []] = scopes.sort((a, b) => b[1].length - a[1].length)[0] ?? [];
    const holdsControl = controls.some((address) => scopeOf(framesOf(resolve(address)), level) === commonest);
    if (!commonest || (level > 0 && (members.length < MOST * stacks.length || !holdsControl))) break;
    [depth, scope, frame] = [level, commonest, members[0]?.[level]];
  }

  const lineAt = (address: ModuleAddress): number | null => {
    const frames = framesOf(resolve(address));
    return scopeOf(frames, depth) === scope ? (frames[depth]?.line ?? null) : null;
  };
  const linesAt = (some: readonly ModuleAddress[]): number[] =>
    some.flatMap((address) => lineAt(address) ?? []);
  const [lines, heads] = [linesAt(addresses), linesAt(controls)];
  const firstLine = lines.length > 0 ? minOf(lines, Number) : null;
  const headLine = heads.length > 0 ? minOf(heads, Number) : firstLine;
  return {
    scope,
    lineAt,
    location: { function: frame?.function ?? '', file: frame?.file ?? null, line: headLine },
    headLine,
    firstLine,
    lastLine: lines.length > 0 ? maxOf(lines, Number) : null,
  };
}

/**
 * Gives the producer of the code at an address, whose function is in `file`. clang lists no address ranges, so there
 * the unit is told by its name, or by all such units having one producer.
 */
export function producersIn(
  debugInfo: ElfFile,
): (address: ModuleAddress, file: string | null) => string | null {
  const ranges = readUnitRanges(debugInfo);
  let unlisted: { name: string; producer: string }[] | undefined;
  return (address, file) => {
    const holds = (offset: number): boolean =>
      ranges
        .get(offset)
        ?.some(({ start, size }) => start > 0 && address >= start && address < start + size) ?? false;
    for (const unit of readCompilationUnits(debugInfo, holds)) return producerOf(unit) || null;
    if (file === null) return null;
    unlisted ??= Array.from(
      readCompilationUnits(debugInfo, (offset) => !ranges.has(offset)),
      (unit) => ({
        name: basename(unit.string(unit.root, Attribute.name) ?? ''),
        producer: producerOf(unit),
      }),
    );
    const named = unlisted.filter(({ name }) => name === basename(file));
    const producers = new Set((named.length > 0 ? named : unlisted).map(({ producer }) => producer));
    return (producers.size === 1 && [...producers][0]) || null;
  };
}

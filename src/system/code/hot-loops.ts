/** Decodes the hot functions of one file, and plans their hot loops. */
import { getOrCreate, memoised, sumOf } from '../../model/collections.js';
import { type DecodedFunction, type LoopPlan, MAX_PASS_INSTRUCTIONS } from '../../model/loop-plans.js';
import type { ModuleAddress, ModuleIdentity } from '../../model/names.js';
import type { Nanoseconds } from '../../model/units.js';
import { hasDebugInfo, openDebugFile } from '../elf/debug-file.js';
import { isFileError, unlessDamaged } from '../elf/error.js';
import { ElfFile } from '../elf/file.js';
import { resolveAddresses } from '../names/resolve.js';
import { stepsOfAarch64, widthOfAarch64 } from './aarch64.js';
import { type Block, findLoops, type NaturalLoop } from './control-flow.js';
import { findFunctionRanges, readAtAddress } from './functions.js';
import { FRAME_POINTER, type Instruction, STACK_POINTER } from './instruction.js';
import { widthOf } from './instruction-mix.js';
import { planPass } from './pass-plan.js';
import { controlAddresses, ownAddresses, producersIn, type Resolve, sourceOf } from './source-lines.js';
import { Pass } from './symbolic.js';
import { canDecodeX86, decodeX86, stepsOfX86 } from './x86.js';

const MACHINE = { x86: 62, aarch64: 183 };
const MAX_FUNCTION_BYTES = 2 ** 20;
const PROLOGUE_INSTRUCTIONS = 12;

export interface Heat {
  /** CPU time by sampled address. */
  nsAt: ReadonlyMap<ModuleAddress, Nanoseconds>;
  /** A function or a loop with less is left alone, which bounds their number. */
  leastNs: Nanoseconds;
}

const lengthOf = ({ blocks }: NaturalLoop): number => sumOf(blocks, ({ steps }) => steps.length);
const ownBlocks = (loop: NaturalLoop): Block[] => loop.blocks.filter((block) => block.loop === loop);
const depthOf = ({ parent }: NaturalLoop): number => (parent ? depthOf(parent) + 1 : 1);

function rangesOf(loop: NaturalLoop): LoopPlan['ranges'] {
  const ranges: LoopPlan['ranges'] = [];
  for (const { start, end } of ownBlocks(loop).sort((a, b) => a.start - b.start)) {
    const last = ranges.at(-1);
    if (last?.[1] === start) last[1] = end;
    else ranges.push([start, end]);
  }
  return ranges;
}

function callTargets(loop: NaturalLoop): ModuleAddress[] {
  return ownBlocks(loop).flatMap(({ steps }) =>
    steps.flatMap(({ flow, target }) => (flow === 'call' && target) || []),
  );
}

class HotFunction {
  readonly loops: NaturalLoop[];
  private readonly passes = new Map<NaturalLoop, Pass | null>();
  private readonly hasFramePointer: boolean;

  constructor(
    readonly start: ModuleAddress,
    readonly code: Buffer,
    private readonly isX86: boolean,
    sampled: readonly ModuleAddress[],
    { nsAt, leastNs }: Heat,
  ) {
    const steps = (isX86 ? stepsOfX86 : stepsOfAarch64)(code, start);
    const isSampled = new Set(sampled);
    const nsIn = (loop: NaturalLoop): Nanoseconds =>
      sumOf(ownAddresses(loop), (address) => (isSampled.has(address) && nsAt.get(address)) || 0);
    this.loops = findLoops(steps).filter((loop) => nsIn(loop) >= leastNs);
    const prologue = isX86 ? decodeX86(this.bytes(start, steps[PROLOGUE_INSTRUCTIONS]?.address), start) : [];
    this.hasFramePointer = prologue.some(
      ({ mnemonic, reads, writes }) =>
        mnemonic === 'mov' && reads[0] === STACK_POINTER && writes[0] === FRAME_POINTER,
    );
  }

  private bytes(from: ModuleAddress, to = this.start + this.code.length): Buffer {
    return this.code.subarray(from - this.start, to - this.start);
  }

  private readonly instructionsIn = memoised(({ start, end }: Block): Instruction[] =>
    decodeX86(this.bytes(start, end), start),
  );

  private passOf(loop: NaturalLoop): Pass | null {
    return getOrCreate(this.passes, loop, () =>
      lengthOf(loop) > MAX_PASS_INSTRUCTIONS ? null : Pass.run(loop, this.instructionsIn),
    );
  }

  /** `addresses` are those of the loop that `resolve` knows. */
  plan(loop: NaturalLoop, addresses: readonly ModuleAddress[], resolve: Resolve): Omit<LoopPlan, 'producer'> {
    const { scope, lineAt, ...source } = sourceOf(loop, addresses, resolve);
    const outerLines = (loop.parent ? controlAddresses(loop.parent) : []).flatMap(
      (address) => lineAt(address) ?? [],
    );
    const ranges = rangesOf(loop);
    const hasInnerLoops = loop.children.length > 0;
    const common = {
      ...source,
      name: `${this.start} ${scope} ${source.headLine ?? `@${loop.header.start}`} ${hasInnerLoops ? depthOf(loop) : 0}`,
      ranges,
      hasInnerLoops,
      enclosingLine: outerLines.length > 0 ? Math.min(...outerLines) : null,
      depth: depthOf(loop),
      isOutlined: resolve(loop.header.start)?.outlined ?? false,
      callees: [...new Set(callTargets(loop).map(resolve))].flatMap((callee) =>
        callee?.named ? callee.function.replace(/@plt$/, '') : [],
      ),
    };
    if (!this.isX86)
      return { ...common, ...widthOfAarch64(ranges.map((range) => this.bytes(...range))), pass: null };
    const width = widthOf(ownBlocks(loop).flatMap(this.instructionsIn));
    const pass = this.passOf(loop);
    // Only an innermost loop is told to change places with the one round it.
    const outer = pass && loop.parent && !hasInnerLoops ? this.passOf(loop.parent) : null;
    return {
      ...common,
      ...width,
      pass: pass && planPass(pass, { width, outer, hasFramePointer: this.hasFramePointer, lineAt }),
    };
  }
}

/** Null if the code can't be decoded in this process. */
function findHotFunctions(elf: ElfFile, heat: Heat): HotFunction[] | null {
  const isX86 = elf.machine === MACHINE.x86;
  if (!isX86 && elf.machine !== MACHINE.aarch64) return [];
  const hot = findFunctionRanges(
    elf,
    [...heat.nsAt.keys()].sort((a, b) => a - b),
  ).filter(
    ({ size, addresses }) =>
      size <= MAX_FUNCTION_BYTES && sumOf(addresses, (at) => heat.nsAt.get(at) ?? 0) >= heat.leastNs,
  );
  if (isX86 && hot.length > 0 && !canDecodeX86()) return null;
  return hot.flatMap(({ start, size, addresses }) => {
    const code = readAtAddress(elf, start, size);
    return code ? new HotFunction(start, code, isX86, addresses, heat) : [];
  });
}

async function decodeIn(module: ModuleIdentity, elf: ElfFile, debugInfo: ElfFile | undefined, heat: Heat) {
  const functions = findHotFunctions(elf, heat);
  if (functions === null) return null;
  const addressesOf = (loop: NaturalLoop): ModuleAddress[] => (debugInfo ? ownAddresses(loop) : []);
  const wanted = functions
    .flatMap(({ loops }) => loops)
    .flatMap((loop) => [
      loop.header.start,
      ...addressesOf(loop),
      ...callTargets(loop),
      ...(debugInfo && loop.parent ? controlAddresses(loop.parent) : []),
    ]);
  const names = wanted.length > 0 ? await resolveAddresses(module, wanted) : null;
  if (names && names.status !== 'resolved') return null;
  const resolve: Resolve = (address) => names?.addresses.get(address);
  const producerAt = names && debugInfo ? unlessDamaged(() => producersIn(debugInfo), null) : null;
  return functions.map((hot) => {
    const [first] = hot.loops;
    // clang gives some instructions no line, and a loop's first is often one of them.
    const file =
      hot.loops
        .flatMap(addressesOf)
        .map((address) => resolve(address)?.file)
        .find(Boolean) ?? null;
    const producer = (first && unlessDamaged(() => producerAt?.(hot.start, file), null)) || null;
    const loops = hot.loops.map((loop) => ({ ...hot.plan(loop, addressesOf(loop), resolve), producer }));
    return { start: hot.start, size: hot.code.length, loops };
  });
}

/** The module's file must be the one that ran. Null if it can't be decoded now, which another report may try again. */
export async function decodeHotLoops(module: ModuleIdentity, heat: Heat): Promise<DecodedFunction[] | null> {
  if (sumOf(heat.nsAt.values(), Number) < heat.leastNs) return [];
  let elf: ElfFile | undefined;
  let debugFile: ElfFile | undefined;
  try {
    elf = ElfFile.open(module.path);
    if (!hasDebugInfo(elf)) debugFile = openDebugFile(elf);
    const debugInfo = [elf, debugFile].find((file) => file && hasDebugInfo(file));
    return await decodeIn(module, elf, debugInfo, heat);
  } catch (error) {
    if (!isFileError(error)) throw error;
    return null;
  } finally {
    debugFile?.close();
    elf?.close();
  }
}

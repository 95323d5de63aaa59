import { basename } from 'node:path';
import type { Clue } from '../../model/clues.js';
import type { ModuleAddress, ResolvedAddress, SourceLocation } from '../../model/names.js';
import { printable, type SourceName } from './demangle.js';
import { isBodyWrapper } from './generated.js';
import type { Holder } from './holders.js';
import type { DebugFrame } from './lines.js';

/** Stands for an inlined function whose line is known but whose name is not. */
const UNKNOWN_INLINED = '(inlined)';

/** What has been read from one module. */
interface ModuleFacts {
  path: string;
  frames: ReadonlyMap<ModuleAddress, readonly DebugFrame[]>;
  sourceNames: ReadonlyMap<string, SourceName>;
  /** The producer of each address that is in unoptimised code. */
  unoptimised: ReadonlyMap<ModuleAddress, string>;
  /** The library function that each call names. */
  calls: ReadonlyMap<ModuleAddress, string>;
  clues: ReadonlyMap<ModuleAddress, Clue>;
}

/** The placeholder for an address that has no name: `libfoo.so+0x1234`. */
export function unnamedAddress(modulePath: string, address: ModuleAddress): ResolvedAddress {
  const name = `${printable(basename(modulePath))}+0x${address.toString(16)}`;
  return { function: name, file: null, line: null, named: false, outlined: false, inlined: [] };
}

/** Joins an address's holder, debug frames and demangled names into its final form. */
export function describeAddress(address: ModuleAddress, holder: Holder, facts: ModuleFacts): ResolvedAddress {
  const demangle = (symbol: string | null) => (symbol === null ? undefined : facts.sourceNames.get(symbol));
  if (holder.kind === 'stub') {
    const name = `${demangle(holder.symbol)?.name ?? 'omp_outlined'}@plt`;
    return { ...locate(name, undefined), named: true, outlined: false, inlined: [] };
  }

  const sourceName = holder.kind === 'function' ? demangle(holder.symbol) : undefined;
  const outlined = sourceName?.outlined ?? false;
  const frames = [...(facts.frames.get(address) ?? [])];
  // clang inlines the real body into a wrapper. The two are one function, and the body has the useful line.
  if (holder.kind === 'function' && isBodyWrapper(holder.symbol) && frames[1]?.symbol === null)
    frames.shift();
  while (outlined && demangle(frames[1]?.symbol ?? null)?.outlined) frames.shift();

  const name = sourceName
    ? (sourceName.name ?? nameAnonymousBody(holder.start, facts))
    : unnamedAddress(facts.path, holder.start).function;
  const inlined = frames
    .slice(1)
    .map((frame) => locate(demangle(frame.symbol)?.name ?? UNKNOWN_INLINED, frame));
  const described = { ...locate(name, frames[0]), named: sourceName !== undefined, outlined, inlined };
  const [calls, unoptimisedBy] = [facts.calls.get(address), facts.unoptimised.get(address)];
  const clue = facts.clues.get(address);
  return {
    ...described,
    ...(clue && { clue }),
    ...(calls && { calls: printable(calls) }),
    ...(unoptimisedBy && { unoptimisedBy }),
  };
}

/** Neither symbol nor debug information ties such a body to a function, so it is named by where it starts. */
function nameAnonymousBody(start: ModuleAddress, facts: ModuleFacts): string {
  const entry = facts.frames.get(start)?.[0];
  const place = entry?.file
    ? `${printable(basename(entry.file))}:${entry.line}`
    : unnamedAddress(facts.path, start).function;
  return `omp_outlined@${place}`;
}

function locate(name: string, frame: DebugFrame | undefined): SourceLocation {
  return { function: name, file: frame?.file ? printable(frame.file) : null, line: frame?.line ?? null };
}

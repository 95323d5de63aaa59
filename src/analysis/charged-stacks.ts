/**
 * For every stack: the user's line that caused it, and what its time is. A stack is read from its root. The user's
 * code resets the charge, the outermost call into a library sets it, and only a few inner calls can change it.
 */
import type { Activity } from '../model/activities.js';
import { activityOf, type BlasLibrary, blasLibraryOf, codeKindOf } from '../model/code-kinds.js';
import { memoised } from '../model/collections.js';
import { type Frame, isMpiFrame, NO_STACK, type StackIndex } from '../model/frames.js';
import {
  FILE_SYSTEM_CALLS,
  FORTRAN_TRANSFER,
  POOL_WAITS,
  THREAD_ROOTS,
  YIELDS,
} from '../model/library-names.js';
import { type CodePlace, innermostLocation, locationKey } from './code-places.js';
import { type NamedProfile, placeOfStack } from './named-profile.js';

export interface StackCharge {
  activity: Activity;
  /** The innermost stack in the user's code; NO_STACK if there is none, as in Python or a library's own thread. */
  line: StackIndex;
  /** The stack that entered the library; NO_STACK in the user's own code. */
  entry: StackIndex;
  /** The function that was called there, such as `pow`; null in the user's own code, or if it has no name. */
  entryName: string | null;
  /** Whether the user's line made that call itself, and not through another library. */
  isDirect: boolean;
  /** Whose BLAS does the work, where that is known. */
  library: BlasLibrary | null;
}

/** A loop that reads the clock or its thread number is the user's work, not the runtime's. */
const OPENMP_QUERY = /^omp_(get|in)_/;

/** Calls that say what the time is, in whatever general library or interpreter they are made. */
const TELLING: readonly Activity[] = [
  'formatted-io',
  'io',
  'compression',
  'blas',
  'fft',
  'gpu',
  'start-and-end',
];

const ROOT: StackCharge = {
  activity: 'library',
  line: NO_STACK,
  entry: NO_STACK,
  entryName: null,
  isDirect: false,
  library: null,
};

const natureOf = memoised(({ kind, function: symbol, named, module, identity }: CodePlace) => {
  const name = symbol.replace(/@plt$/, '');
  const isStub = name !== symbol;
  const path = identity?.path ?? module;
  const isQuery = (kind === 'openmp' || isStub) && OPENMP_QUERY.test(name);
  const activity = activityOf(kind, name) ?? (isStub ? activityOf(codeKindOf('', name), name) : null);
  return {
    name: named ? name : null,
    activity: isQuery ? 'library' : activity,
    /** It tells nothing of the time: a frame that every thread has, or a stub that leads to the user's own library. */
    isNeutral:
      kind === 'unknown' || THREAD_ROOTS.test(name) || (isStub && !isQuery && activity === 'own-code'),
    isQuery,
    isLinkedIn: kind !== 'own' && codeKindOf(module, '', { path }) === 'own',
    isSharedLibrary: /\.so\b/.test(module),
    isFileCall: kind === 'system' && FILE_SYSTEM_CALLS.test(name),
    isPoolWait: POOL_WAITS.test(name),
    isYield: YIELDS.test(name),
    vendor: blasLibraryOf(path, name, false),
    libraryIfInnermost: blasLibraryOf(path, name, true),
  };
});

class StackReader {
  /** What each stack hands down to the stacks that it calls. */
  readonly charges: StackCharge[] = [];

  constructor(private readonly profile: NamedProfile) {
    for (let stack = 0; stack < profile.stacks.parent.length; stack++) this.charges.push(this.read(stack));
  }

  private place(stack: StackIndex): CodePlace {
    return placeOfStack(this.profile, stack);
  }

  private read(stack: StackIndex): StackCharge {
    const { stacks, frames } = this.profile;
    const above = this.charges[stacks.parent.get(stack)] ?? ROOT;
    const place = this.place(stack);
    const nature = natureOf(place);
    const enter = (activity: Activity): StackCharge => ({
      activity,
      line: above.line,
      entry: stack,
      entryName: nature.name,
      isDirect: above.activity === 'own-code',
      library: activity === 'blas' ? nature.vendor : null,
    });

    if (above.activity === 'mpi') return above;
    if (isMpiFrame(frames[stacks.frame.get(stack)] as Frame)) return enter('mpi');
    if (nature.isNeutral) return above;
    if (place.kind === 'own') {
      const isOwn = above.entry === NO_STACK || this.isCallback(above, place);
      return isOwn ? { ...ROOT, activity: 'own-code', line: stack } : above;
    }
    if (above.entry === NO_STACK) return enter(nature.activity ?? 'library');

    const { activity } = nature;
    const outer = this.place(above.entry);
    if (natureOf(outer).isQuery) return above;
    if (activity === 'openmp') return above.activity === 'openmp' ? above : { ...above, activity };
    if (above.activity === 'openmp') {
      if (place.kind === 'system' || place.kind === 'kernel' || place.kind === 'profiler') return above;
      // A library's own parallel region goes on with the call that the user made.
      return outer.kind === 'openmp'
        ? enter(activity ?? 'library')
        : { ...above, activity: activity ?? 'library' };
    }
    if (activity !== null && this.takesOver(above, outer, place, activity)) return enter(activity);
    if (above.activity === 'blas' && nature.vendor !== null) return { ...above, library: nature.vendor };
    if (nature.isYield && (above.activity === 'blas' || above.activity === 'fft'))
      return { ...above, activity: 'spinning' };
    if (above.activity === 'formatted-io' && nature.isFileCall) return { ...above, activity: 'io' };
    if (above.activity === 'compression' && nature.isFileCall) return { ...above, activity: 'io' };
    if (above.activity === 'io' && activity === 'compression') return { ...above, activity };
    if (above.activity === 'io' && activity === 'formatted-io' && outer.kind === 'system')
      return { ...above, activity };
    return above;
  }

  /** Whether a call inside a library says more than the call into it did. */
  private takesOver(above: StackCharge, outer: CodePlace, place: CodePlace, activity: Activity): boolean {
    if (above.activity === 'interpreter') return TELLING.includes(activity) || place.kind === 'library';
    if (above.activity !== 'library') return false;
    // A runtime's function of no known purpose, such as std::string's, is as good as what it calls.
    if (outer.kind === 'system' || outer.kind === 'profiler') return true;
    return TELLING.includes(activity) || activity === 'interpreter';
  }

  /** Whether code that no row names is the user's, when a library calls it, and not more of that library. */
  private isCallback({ activity, entry, line }: StackCharge, place: CodePlace): boolean {
    const outer = this.place(entry);
    if (activity === 'openmp' && outer.kind === 'openmp') return true;
    if (natureOf(outer).isLinkedIn && place.module === outer.module)
      return (
        place.file !== null &&
        (outer.file === null || (line !== NO_STACK && place.file === this.place(line).file))
      );
    if (!natureOf(place).isSharedLibrary || ['interpreter', 'library', 'start-and-end'].includes(activity))
      return true;
    return line !== NO_STACK && this.place(line).module === place.module;
  }

  /** The stacks of Fortran's READ and WRITE statements, each with its statement, but for their system calls. */
  private statementOf(stack: StackIndex): string | null {
    const { line, entryName } = this.charges[stack] as StackCharge;
    if (line === NO_STACK || !FORTRAN_TRANSFER.test(entryName ?? '')) return null;
    const place = this.place(line);
    return natureOf(this.place(stack)).isFileCall ? null : locationKey(innermostLocation(place));
  }

  /** What holds only for a stack's own samples, and is not handed down. */
  finish(): StackCharge[] {
    const statements = this.charges.map((_, stack) => this.statementOf(stack));
    const formatted = new Set(
      statements.filter((_, stack) => this.charges[stack]?.activity === 'formatted-io'),
    );
    return this.charges.map((charge, stack) => {
      const { activity } = charge;
      const statement = statements[stack] ?? null;
      if (activity === 'io' && statement !== null && formatted.has(statement))
        return { ...charge, activity: 'formatted-io' };
      if (activity !== 'blas') return charge;
      const nature = natureOf(this.place(stack));
      if (nature.isPoolWait) return { ...charge, activity: 'spinning' };
      return { ...charge, library: charge.library ?? nature.libraryIfInnermost };
    });
  }
}

/** By stack. It must not be changed. */
export const chargeStacks = memoised((profile: NamedProfile): readonly StackCharge[] =>
  new StackReader(profile).finish(),
);

/** Fills a profile's frames and stacks from a source whose frames are already named. */
import { getOrCreate } from './collections.js';
import { PairIndex } from './pair-index.js';
import { type FrameIndex, type NamedFrame, NO_STACK, type Profile, type StackIndex } from './profile.js';
import { addRow } from './table.js';

type FrameName = Pick<NamedFrame, 'function'> & Partial<Omit<NamedFrame, 'kind'>>;

/** Interns both, so that equal frames and equal stacks are stored once. */
export class StackBuilder {
  private readonly frameRows = new Map<string, FrameIndex>();
  private readonly stackRows = new PairIndex();

  constructor(private readonly profile: Pick<Profile, 'frames' | 'stacks'>) {}

  frame({ function: name, module = '', file = null, line = null }: FrameName): FrameIndex {
    return getOrCreate(
      this.frameRows,
      JSON.stringify([name, module, file, line]),
      () => this.profile.frames.push({ kind: 'named', function: name, module, file, line }) - 1,
    );
  }

  /** The stack of `frame` when `parent` calls it. */
  child(parent: StackIndex, frame: FrameIndex): StackIndex {
    const { stacks } = this.profile;
    const stack = this.stackRows.getOrAdd(parent - NO_STACK, frame, stacks.parent.length);
    if (stack === stacks.parent.length) addRow(stacks, { parent, frame });
    return stack;
  }

  /** `frames` begin with the outermost caller, and there is at least one. */
  stack(frames: readonly FrameName[]): StackIndex {
    return frames.reduce((parent, frame) => this.child(parent, this.frame(frame)), NO_STACK);
  }
}

import { beforeAll, describe, expect, it } from 'vitest';
import type { Profile } from '../../src/model/profile.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { DEBIAN_PYTHON } from '../support/pythons.js';
import { preparePythonStorm, pythonStormOnce } from './storm.js';
import { drawStack, drawStacks, lineOf, PYTHONS, recordPython, sampledStacks, source } from './support.js';

/** `function@mark` stands for that function at the marked line of shapes.py. */
function drawn(path: string): string {
  return path.replace(/@(\w+)/g, (_, mark) => `:${lineOf('shapes.py', mark)}`);
}

function hasEveryShape(command: () => Promise<string[]>): void {
  let profile: Profile;
  let stacks: string[];
  beforeAll(async () => {
    const { profiles } = await recordPython([...(await command()), source('shapes.py')]);
    profile = profiles.at(-1);
    stacks = sampledStacks(profile);
  });

  it.each([
    ['calls', '[libc] <module>@module main@main outer@outer inner@inner spin@loop'],
    ['generators', 'delegate@delegate numbers@generator spin@loop'],
    ['coroutines', 'gather@await task@coroutine spin@loop'],
    ['a thread', 'worker@worker spin@loop'],
    ['a constructor', 'construct@construct __init__@constructor spin@loop'],
    ['an exception handler', 'handle@handler spin@loop'],
    ['an exit handler', '[libc] farewell@farewell spin@loop'],
  ])('has the functions and lines of %s', (_, path) => {
    expect(stacks).toContainEqual(expect.stringContaining(drawn(path)));
  });

  it('has native frames between the Python functions that they join', () => {
    const [caller, callee] = [drawn('sort@qsort'), drawn('compare@compare')];
    const through = stacks.filter((stack) => stack.includes(callee));
    expect(through).not.toEqual([]);
    for (const stack of through)
      expect(stack).toMatch(new RegExp(`${caller} .*\\[libffi\\] \\[libc\\] .*\\[_ctypes\\] ${callee}`));
  });

  it('has the whole of a deep recursion', () => {
    const path = `${drawn('recurse@recurse ').repeat(601)}${drawn('spin@loop')}`;
    expect(stacks.some((stack) => stack.includes(path) && !stack.includes('lost'))).toBe(true);
  });

  it('has names with characters of every width, and their file', () => {
    for (const name of ['größe', '计算', '𠮷'])
      expect(profile.frames).toContainEqual(
        expect.objectContaining({ function: name, file: source('shapes.py'), module: 'shapes.py' }),
      );
  });

  it('has the line at which a thread is blocked', () => {
    const blocked = drawStacks(profile, profile.scheduler.blocked.stack);
    expect(blocked).toContainEqual(expect.stringContaining(drawn('sleeper@sleep')));
  });

  it('has the line that allocates', () => {
    const sites = profile.memory.heap.sites.map(({ stack }) => drawStack(profile, stack));
    expect(sites).toContainEqual(expect.stringContaining(drawn('allocate@allocate')));
  });

  it('has the line that writes a file', () => {
    expect(drawStacks(profile, profile.io.calls.stack)).toContainEqual(
      expect.stringContaining(drawn('write@write')),
    );
  });

  it('is named after the script', () => {
    expect(profile.info).toMatchObject({ program: 'shapes.py', python: { problem: null } });
  });
}

describe.each(PYTHONS)('a recording of $name', (python) => {
  hasEveryShape(async () => [python.path]);

  it('never takes a function for a freed one whose address it has, and keeps each once', async () => {
    const { profile, stdout } = await recordPython([python.path, source('reuse.py')]);
    const calls = sampledStacks(profile).flatMap(
      (stack) => /call_(\w):.* made_(\w):2/.exec(stack)?.slice(1).join() ?? [],
    );
    // A free-threaded build's allocator does not hand the same address back so soon.
    if (!python.name.endsWith('t')) expect(stdout).toBe('reused\n');
    expect(new Set(calls)).toEqual(new Set(['a,a', 'b,b']));
    expect(
      profile.frames.filter((frame) => frame.kind === 'named' && frame.function === 'made_a').length,
    ).toBeLessThan(16);
  });

  it('has the frames of a forked child, from before the fork too', async () => {
    const [, child] = (await recordPython([python.path, source('forked.py')])).profiles;
    expect(child.info).toMatchObject({ program: 'forked.py', python: { problem: null } });
    expect(sampledStacks(child)).toContainEqual(
      expect.stringMatching(/^\[libc\] .* fork:16 child:11 spin:7/),
    );
  });

  it.skipIf(!needs('gcc'))('survives a storm, with and without process_vm_readv', async () => {
    const forbidReads = await preparePythonStorm();
    for (const round of [0, 1]) expect(await pythonStormOnce(python, forbidReads, round)).toBeNull();
  });
});

describe.skipIf(!needs('gcc', DEBIAN_PYTHON.path))(
  'a recording made where process_vm_readv is forbidden',
  () => {
    hasEveryShape(async () => [await build(source('forbid_reads.c')), DEBIAN_PYTHON.path]);
  },
);

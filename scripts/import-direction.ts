/** The rule that data flows one way through the source folders. */
import { posix } from 'node:path';

/** A folder may import itself and those before it. */
export const LAYERS = [
  'collector',
  'src/model',
  'src/system',
  'src/sources',
  'src/analysis',
  'src/findings',
  'src/output',
  'src/pipeline',
  'src/cli',
  'web',
];

/** These compute from their arguments alone, so that they run alike in a worker, a test and a browser. */
const PURE_LAYERS = ['src/model', 'src/analysis', 'src/findings'];
const INPUT_OUTPUT = /^(node:)?(child_process|fs|http|https|net|os|process|worker_threads)(\/|$)/;

/** The part of the collector that its subsystems build on. Any other folder is a subsystem, so a new one needs no entry. */
const COLLECTOR_BASE = /^collector\/(arch\.h$|(core|glibc|loader|signals|unwind|writer)\/)/;

/** Matches `from 'x'`, `import 'x'` and `import('x')`. Biome has already made the quotes single. */
const IMPORT = /\b(?:from |import |import\(\s*)'([^'\n]+)'/g;
const INCLUDE = /^#\s*include "([^"\n]+)"/gm;
const C_SOURCE = /\.[ch]$/;

interface Import {
  specifier: string;
  /** The path from the repository's root. A package has none. */
  target: string | undefined;
}

export function importsOf(path: string, text: string): Import[] {
  const isC = C_SOURCE.test(path);
  return [...text.matchAll(isC ? INCLUDE : IMPORT)].map(([, specifier = '']) => {
    if (specifier.startsWith('.')) return { specifier, target: posix.join(posix.dirname(path), specifier) };
    return { specifier, target: isC ? `collector/${specifier}` : undefined };
  });
}

function layerOf(path: string): string | undefined {
  return LAYERS.find((layer) => path.startsWith(`${layer}/`));
}

function objection(path: string, layer: string, { specifier, target }: Import): string | undefined {
  if (!target) {
    return PURE_LAYERS.includes(layer) && INPUT_OUTPUT.test(specifier) ? `${layer} does no I/O` : undefined;
  }
  if (target === 'package.json') return undefined;
  // The compiler would find such a header beside its includer, where these checks do not look.
  if (C_SOURCE.test(path) && !specifier.includes('/') && specifier !== 'arch.h') {
    return 'a header is named by its path from collector/';
  }
  if (COLLECTOR_BASE.test(path) && !COLLECTOR_BASE.test(target)) {
    return 'only subsystems may include a subsystem; use a hook of core/subsystem.h';
  }
  const targetLayer = layerOf(target);
  if (!targetLayer) return 'that is outside the source folders';
  return LAYERS.indexOf(targetLayer) > LAYERS.indexOf(layer)
    ? `${targetLayer} comes after ${layer}`
    : undefined;
}

/** One message for each import that breaks the rule. `path` is relative to the repository's root. */
export function violations(path: string, text: string): string[] {
  const layer = layerOf(path);
  if (!layer) return [`${path} is in none of the folders ${LAYERS.join(', ')}`];
  return importsOf(path, text).flatMap((imported) => {
    const reason = objection(path, layer, imported);
    return reason ? [`${path} imports ${imported.specifier}, but ${reason}`] : [];
  });
}

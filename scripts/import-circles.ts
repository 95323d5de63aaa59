/** Finds circles of imports, in TypeScript and in C. Type-only and dynamic imports count. */
import { importsOf } from './import-direction.js';

/** From each module to those that it imports. */
type Graph = Map<string, Set<string>>;

/** A module is a path without its extension, so a .c file and its .h are one, and `a.js` is `a.ts`. */
function moduleOf(path: string): string {
  return path.replace(/\.([ch]|[jt]sx?)$/, '');
}

function importGraph(sources: Map<string, string>): Graph {
  const graph: Graph = new Map();
  for (const [path, text] of sources) {
    const module = moduleOf(path);
    const imported = graph.get(module) ?? new Set();
    for (const { target } of importsOf(path, text)) {
      if (target && moduleOf(target) !== module) imported.add(moduleOf(target));
    }
    graph.set(module, imported);
  }
  return graph;
}

/** The shortest way from `start` back to itself, by breadth-first search. */
function shortestCircle(graph: Graph, start: string): string[] | undefined {
  const ways = new Map([[start, [start]]]);
  for (const [module, way] of ways) {
    for (const next of graph.get(module) ?? []) {
      if (next === start) return [...way, start];
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
  return undefined;
}

/**
 * One message a circle, shortest first. A tangle has too many circles to list, so these are just enough to name every
 * module that is in one. `sources` goes from paths, relative to the repository's root, to their text.
 */
export function circles(sources: Map<string, string>): string[] {
  const graph = importGraph(sources);
  const found = [...graph.keys()]
    .sort()
    .map((module) => shortestCircle(graph, module))
    .filter((circle) => circle !== undefined)
    .sort((a, b) => a.length - b.length);
  const named = new Set<string>();
  const messages: string[] = [];
  for (const circle of found) {
    if (circle.every((module) => named.has(module))) continue;
    for (const module of circle) named.add(module);
    messages.push(`import circle: ${circle.join(' -> ')}`);
  }
  return messages;
}

/** Lays out and paints a flame graph, with callers above what they call. */
import type { PathNode } from '../../../src/model/detail-query.js';
import { toSeconds } from '../../../src/model/units.js';
import { token } from '../../shell/theme.js';
import { formatTime, functionName } from '../../ui/format.js';
import { CODE_KINDS, kindOf, type Matches } from './tree.js';

export const LEVEL_HEIGHT = 24;
/** A canvas has a largest size. Zooming in reaches the deeper levels. */
export const MAX_LEVELS = 200;
const MAX_ANCESTORS = 12;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 28;
const PADDING = 5;

export interface Box {
  node: PathNode;
  level: number;
  left: number;
  width: number;
  /** It is above the frame that was zoomed to, so its width is not its time. */
  isAncestor: boolean;
}

export function layOut(ancestors: readonly PathNode[], zoomed: PathNode, width: number): Box[] {
  const boxes = [...ancestors.slice(-MAX_ANCESTORS), zoomed].map(
    (node, level): Box => ({ node, level, left: 0, width, isAncestor: node !== zoomed }),
  );
  for (const box of boxes) {
    if (box.isAncestor || box.level + 1 >= MAX_LEVELS) continue;
    let { left } = box;
    for (const node of box.node.children) {
      const own = (width * node.totalNs) / zoomed.totalNs;
      if (own < NARROWEST_BOX) break;
      boxes.push({ node, level: box.level + 1, left, width: own, isAncestor: false });
      left += own;
    }
  }
  return boxes;
}

export function boxAt(boxes: readonly Box[], x: number, y: number): Box | undefined {
  const level = Math.floor(y / LEVEL_HEIGHT);
  return boxes.find((box) => box.level === level && x >= box.left && x < box.left + box.width);
}

export function labelOf(node: PathNode): string {
  return node.name === '' ? 'all' : functionName(node);
}

/** Outer namespaces go first, since the end of a name tells the most. */
function shorten(name: string, fits: (text: string) => boolean): string {
  const parts = name.includes('<') ? [name] : name.split('::');
  while (parts.length > 1 && !fits(parts.join('::'))) parts.shift();
  let text = parts.join('::').slice(0, 300);
  if (fits(text)) return text;
  while (text.length > 1 && !fits(`${text}…`)) text = text.slice(0, Math.floor(text.length * 0.9));
  return text.length > 1 ? `${text}…` : '';
}

function paintLabel(context: CanvasRenderingContext2D, { node, level, left, width }: Box): void {
  const room = width - 2 * PADDING;
  const widthOf = (text: string): number => context.measureText(text).width;
  const label = shorten(labelOf(node), (text) => widthOf(text) <= room);
  const middle = (level + 0.5) * LEVEL_HEIGHT;
  context.fillText(label, left + PADDING, middle);
  const time = formatTime(toSeconds(node.totalNs));
  if (widthOf(label) + widthOf(time) + 3 * PADDING <= room)
    context.fillText(time, left + width - PADDING - widthOf(time), middle);
}

export function paint(
  context: CanvasRenderingContext2D,
  boxes: readonly Box[],
  matches: Matches | null,
): void {
  const fills = Object.fromEntries(
    Object.entries(CODE_KINDS).map(([kind, { colour }]) => [kind, token(`--${colour}`)]),
  );
  const ink = token('--text');

  context.strokeStyle = ink;
  for (const box of boxes) {
    const isMatch = matches?.nodes.has(box.node) ?? false;
    const isFaint = !isMatch && (box.isAncestor || matches !== null);
    context.fillStyle = fills[kindOf(box.node)] as string;
    // The fills are tints of the surface, so that one ink reads on all of them in both themes.
    context.globalAlpha = isFaint ? 0.14 : box.node.kind === 'inlined' ? 0.3 : 0.45;
    context.beginPath();
    context.roundRect(
      box.left + 0.5,
      box.level * LEVEL_HEIGHT + 0.5,
      Math.max(0.5, box.width - 1),
      LEVEL_HEIGHT - 2,
      3,
    );
    context.fill();
    context.globalAlpha = 1;
    if (isMatch) context.stroke();
    context.fillStyle = ink;
    if (box.width >= NARROWEST_LABEL) paintLabel(context, box);
  }
}

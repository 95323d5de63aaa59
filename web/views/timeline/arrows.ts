/** Messages, each from the start of the call that sent it to the end of the call that received it. */
import { token } from '../../shell/theme.js';
import { type Context, clamp, type Point } from '../chart/canvas.js';
import type { Layout } from './layout.js';

/** More would hide the lanes. */
const MAX_ARROWS = { aRow: 12, least: 300, most: 1200 };
const HEAD = { length: 7, angle: 0.38 };

/** Wide lines are slow to draw. */
const MAX_RIMMED = 100;

type Line = Record<'tail' | 'tip', Point>;

export interface Arrows {
  /** Of the messages in the time in sight that have both ends on the shown lanes. */
  count: number;
  /** Empty when they are too many. */
  drawn: number[];
  /** By lane; -1 for one that is not shown. */
  rowOf: Int32Array;
}

export function arrowsOf(layout: Layout): Arrows {
  const { tracks, view, firstRow, endRow } = layout;
  const { from, to } = tracks.data.messages;
  const rowOf = new Int32Array(tracks.data.lanes.length).fill(-1);
  for (const [row, lane] of layout.shown.entries()) rowOf[lane] = row;
  const most = clamp((endRow - firstRow) * MAX_ARROWS.aRow, MAX_ARROWS.least, MAX_ARROWS.most);
  const drawn: number[] = [];
  let count = 0;
  for (
    let message = 0;
    message < from.length && tracks.start(from[message] as number) < view.end;
    message++
  ) {
    if (tracks.end(to[message] as number) <= view.start) continue;
    const sender = rowOf[tracks.laneOf[from[message] as number] as number] as number;
    const receiver = rowOf[tracks.laneOf[to[message] as number] as number] as number;
    const [upper, lower] = [Math.min(sender, receiver), Math.max(sender, receiver)];
    if (upper >= 0 && upper < endRow && lower >= firstRow && ++count <= most) drawn.push(message);
  }
  return { count, drawn: count > most ? [] : drawn, rowOf };
}

export function messagesOf({ tracks }: Layout, segment: number): number[] {
  const { from, to } = tracks.data.messages;
  const found: number[] = [];
  for (let message = 0; message < from.length; message++)
    if (from[message] === segment || to[message] === segment) found.push(message);
  return found;
}

/** A canvas can't draw a line that is millions of pixels long, as one is under a deep zoom. */
function towardsPlot(point: Point, other: Point, { plot }: Layout): Point {
  const x = clamp(point.x, plot.x - HEAD.length * 2, plot.x + plot.width + HEAD.length * 2);
  return x === point.x
    ? point
    : { x, y: point.y + ((other.y - point.y) * (x - point.x)) / (other.x - point.x) };
}

/** Null when one of its lanes is not shown. */
function lineOf(layout: Layout, { rowOf }: Arrows, message: number): Line | null {
  const { tracks } = layout;
  const send = tracks.data.messages.from[message] as number;
  const receive = tracks.data.messages.to[message] as number;
  const fromRow = rowOf[tracks.laneOf[send] as number] as number;
  const toRow = rowOf[tracks.laneOf[receive] as number] as number;
  if (fromRow < 0 || toRow < 0) return null;
  // It ends near the bars' facing edges, which leaves the names clear.
  const inset = Math.sign(toRow - fromRow) * layout.barHeight * 0.25;
  const start = { x: layout.xOf(tracks.start(send)), y: layout.middleOf(fromRow) + inset };
  const end = { x: layout.xOf(tracks.end(receive)), y: layout.middleOf(toRow) - inset };
  return { tail: towardsPlot(start, end, layout), tip: towardsPlot(end, start, layout) };
}

/** One at a time: without a GPU, a single path of many crossing lines takes many times longer. */
function strokeLines(context: Context, lines: readonly Line[], colour: string, width: number): void {
  context.strokeStyle = colour;
  context.lineWidth = width;
  for (const { tail, tip } of lines) {
    context.beginPath();
    context.moveTo(tail.x, tail.y);
    context.lineTo(tip.x, tip.y);
    context.stroke();
  }
}

function fillHead(context: Context, { tail, tip }: Line): void {
  const direction = Math.atan2(tip.y - tail.y, tip.x - tail.x);
  context.beginPath();
  context.moveTo(tip.x, tip.y);
  for (const angle of [direction - HEAD.angle, direction + HEAD.angle])
    context.lineTo(tip.x - HEAD.length * Math.cos(angle), tip.y - HEAD.length * Math.sin(angle));
  context.fill();
}

/** Among many lanes they are faint lines, unless they are to be bold. */
export function drawArrows(
  context: Context,
  layout: Layout,
  arrows: Arrows,
  messages: readonly number[],
  isBold = false,
): void {
  const lines = messages
    .slice(0, MAX_ARROWS.most)
    .flatMap((message) => lineOf(layout, arrows, message) ?? []);
  if (!layout.isNamed && !isBold) {
    strokeLines(context, lines, `${token('--on-pale')}55`, 0.75);
    return;
  }
  // A rim in the surface's colour sets them off from bars of any colour.
  if (lines.length <= MAX_RIMMED) strokeLines(context, lines, `${token('--surface')}80`, isBold ? 3.5 : 2.5);
  strokeLines(context, lines, token('--text'), isBold ? 2 : 1);
  context.fillStyle = token('--text');
  for (const line of lines) fillHead(context, line);
}

/** Pointing at and choosing cells of a grid, by pointer or keyboard. */
import { useState } from 'preact/hooks';
import { type Box, clamp, holds, type Point, pointOf } from './canvas.js';

export interface Cell {
  column: number;
  row: number;
}

/** From its top left cell to its bottom right one. */
export interface Block {
  first: Cell;
  last: Cell;
}

export class Grid {
  /** The last column is cut short if `columns` is not whole. */
  constructor(
    readonly plot: Box,
    readonly columns: number,
    readonly rows: number,
  ) {}

  nearest({ column, row }: Cell): Cell {
    return { column: clamp(column, 0, Math.ceil(this.columns) - 1), row: clamp(row, 0, this.rows - 1) };
  }

  cellAt({ x, y }: Point): Cell {
    const { plot } = this;
    return this.nearest({
      column: Math.floor(((x - plot.x) / plot.width) * this.columns),
      row: Math.floor(((y - plot.y) / plot.height) * this.rows),
    });
  }

  boxOf({ first, last }: Block): Box {
    const [width, height] = [this.plot.width / this.columns, this.plot.height / this.rows];
    return {
      x: this.plot.x + first.column * width,
      y: this.plot.y + first.row * height,
      width: (Math.min(this.columns, last.column + 1) - first.column) * width,
      height: (last.row + 1 - first.row) * height,
    };
  }

  middleOf(cell: Cell): Point {
    const { x, y, width, height } = this.boxOf({ first: cell, last: cell });
    return { x: x + width / 2, y: y + height / 2 };
  }
}

export function rowsIn(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

const MOVES: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
/** Keys cross a grid that is not square in at most this many steps. */
const MAX_STEPS = 64;

/** `block` is what would be chosen now: the cursor's cell, or all since the drag or Shift began. */
export function useGrid(grid: Grid, choose: (block: Block) => void) {
  const [state, setState] = useState<{ cursor: Cell; anchor: Cell | null } | null>(null);
  const cursor = state && grid.nearest(state.cursor);
  const blockTo = (cell: Cell): Block => {
    const anchor = grid.nearest(state?.anchor ?? cell);
    return {
      first: { column: Math.min(anchor.column, cell.column), row: Math.min(anchor.row, cell.row) },
      last: { column: Math.max(anchor.column, cell.column), row: Math.max(anchor.row, cell.row) },
    };
  };
  const finish = (cell: Cell): void => {
    choose(blockTo(cell));
    setState({ cursor: cell, anchor: null });
  };

  const handlers = {
    onPointerDown(event: PointerEvent): void {
      if (event.button !== 0 || !holds(grid.plot, pointOf(event))) return;
      (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
      const cell = grid.cellAt(pointOf(event));
      setState({ cursor: cell, anchor: cell });
    },
    onPointerMove(event: PointerEvent): void {
      const anchor = event.buttons === 0 ? null : (state?.anchor ?? null);
      const point = pointOf(event);
      setState(anchor !== null || holds(grid.plot, point) ? { cursor: grid.cellAt(point), anchor } : null);
    },
    onPointerUp(event: PointerEvent): void {
      if (state?.anchor) finish(grid.cellAt(pointOf(event)));
    },
    onPointerLeave: (): void => setState(null),
    onBlur: (): void => setState(null),
    onKeyDown(event: KeyboardEvent): void {
      const move = MOVES[event.key];
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (move !== undefined && cursor === null) {
        setState({ cursor: { column: 0, row: 0 }, anchor: null });
      } else if (move !== undefined && cursor !== null) {
        const across = grid.columns === grid.rows ? 1 : Math.ceil(grid.columns / MAX_STEPS);
        const next = grid.nearest({ column: cursor.column + move[0] * across, row: cursor.row + move[1] });
        setState({ cursor: next, anchor: event.shiftKey ? (state?.anchor ?? cursor) : null });
      } else if (event.key === 'Enter' && cursor !== null) finish(cursor);
      else if (event.key === 'Escape') setState(null);
      else return;
      event.preventDefault();
    },
  };
  return { cursor, block: cursor && blockTo(cursor), handlers };
}

/** Gathers the ranks' details, in any order, into the run's. It holds a bounded amount for each row. */
import { getOrCreate } from '../../model/collections.js';
import {
  type CallPaths,
  type Detail,
  MEASURES,
  type Measure,
  SHORT_PATHS,
  type Traffic,
} from '../../model/detail.js';
import type { Rank } from '../../model/units.js';
import { HeatMerger } from './merge-heat.js';
import { finishPaths } from './merge-paths.js';
import { finishTimeline } from './merge-timeline.js';
import { detailNotes } from './notes.js';
import { PathTable } from './path-table.js';
import { compact, type PieceData, Pieces, toCells } from './pieces.js';
import { type DetailPlan, rowBudget, rowOf } from './plan.js';
import type { RankDetail, RankTimeline, Shortfall } from './rank-detail.js';

/** A row's pieces are compacted whenever they have grown this many times over. */
const GROWTH = 8;

class RowPieces {
  readonly rows: Pieces[];
  private readonly compactedLengths: number[];

  constructor(
    rows: number,
    readonly most: number,
  ) {
    this.rows = Array.from({ length: rows }, () => new Pieces());
    this.compactedLengths = this.rows.map(() => most);
  }

  add(row: number, data: PieceData, keys?: Int32Array): void {
    const pieces = this.rows[row] as Pieces;
    pieces.addAll(new Pieces(data), keys);
    if (pieces.length <= GROWTH * (this.compactedLengths[row] as number)) return;
    this.rows[row] = compact(pieces, 2 * this.most);
    this.compactedLengths[row] = Math.max(2 * this.most, this.rows[row].length);
  }
}

export class DetailMerger {
  private readonly paths = new PathTable();
  private readonly pathTimes: RowPieces;
  private readonly bytes: RowPieces;
  private readonly messages: RowPieces;
  private readonly heat = new Map<Measure, HeatMerger>();
  private readonly timelines = new Map<Rank, RankTimeline>();
  readonly shortfalls = new Set<Shortfall>();

  constructor(private readonly plan: DetailPlan) {
    const rows = plan.rows.first.length;
    this.pathTimes = new RowPieces(rows, rowBudget(plan, 'pathCells'));
    this.bytes = new RowPieces(rows, rowBudget(plan, 'trafficCells'));
    this.messages = new RowPieces(rows, rowBudget(plan, 'trafficCells'));
  }

  add({ rank, paths, pathTimes, heat, timeline, traffic, shortfalls }: RankDetail): void {
    const row = rowOf(this.plan, rank);
    const keys = this.paths.addAll(paths);
    // Sums over all ranks are in the tree, but in no row.
    if (row < 0) return;
    this.pathTimes.add(row, pathTimes, keys);
    this.bytes.add(row, traffic.bytes);
    this.messages.add(row, traffic.messages);
    for (const measure of MEASURES) {
      const shares = heat[measure];
      if (shares)
        getOrCreate(this.heat, measure, () => new HeatMerger(measure, this.plan)).add(row, rank, shares);
    }
    if (timeline !== null) this.timelines.set(rank, timeline);
    for (const shortfall of shortfalls) this.shortfalls.add(shortfall);
  }

  /** `hasTimes` is false when the details don't say when CPU time was spent or messages were sent. */
  finish(hasTimes = true): Detail {
    const { plan, shortfalls } = this;
    const paths = this.finishPaths(hasTimes);
    if (paths?.labels.some(({ name }) => name === SHORT_PATHS.name)) shortfalls.add('short-paths');
    // Time off the CPU is what the samples leave over, so without any it is unknown.
    const measures = MEASURES.filter((measure) => measure !== 'off-cpu' || paths !== null);
    return {
      axis: plan.axis,
      rows: plan.rows,
      paths,
      heatmap: measures.flatMap((measure) => this.heat.get(measure)?.finish() ?? []),
      timeline: finishTimeline(this.timelines, plan, shortfalls),
      traffic: this.finishTraffic(hasTimes),
      notes: detailNotes(plan, shortfalls),
    };
  }

  private finishPaths(hasTimes: boolean): CallPaths | null {
    if (this.paths.data.parent.length === 0) return null;
    const paths = finishPaths(this.paths.data, this.pathTimes.rows, this.pathTimes.most, this.plan.limits);
    return { ...paths, hasTimes, hasRanks: paths.cells.key.length > 0 };
  }

  private finishTraffic(hasTimes: boolean): Traffic | null {
    const cellsOf = ({ rows, most }: RowPieces) => toCells(rows.map((row) => compact(row, most)));
    const traffic = { bytes: cellsOf(this.bytes), messages: cellsOf(this.messages), hasTimes };
    return traffic.bytes.key.length + traffic.messages.key.length > 0 ? traffic : null;
  }
}

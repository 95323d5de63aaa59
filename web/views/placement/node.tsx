import { rangesOf } from '../../../src/model/ranges.js';
import { describeList, describeRanks, plural } from '../../../src/model/wording.js';
import type { NodeMap } from '../../../src/output/html/page-data.js';
import { isSelected } from '../tables/by-rank.js';
import type { ViewProps } from '../view.js';
import { TILE_STATES, type Tile, tilesOf } from './tiles.js';

const MAX_THREADS_NAMED = 8;
const MAX_LABELS = 2;

function Cpu({
  tile: { cpu, state, threads },
  isThreaded,
  props,
}: {
  tile: Tile;
  isThreaded: boolean;
  props: ViewProps;
}) {
  const [first] = threads;
  const names = threads.map(({ rank, thread }) => `rank ${rank} thread ${thread}`);
  const title = `CPU ${cpu}: ${[TILE_STATES[state], describeList(names, MAX_THREADS_NAMED)].filter(Boolean).join('; ')}`;
  const isFaint = !threads.some(({ rank }) => isSelected(props.selection, rank)) && first !== undefined;
  const labels = threads.map(({ rank, thread }) => (isThreaded ? `r${rank}.${thread}` : `r${rank}`));
  const shown = labels.length > MAX_LABELS ? [labels[0], `+${labels.length - 1}`] : labels;
  return (
    <button
      type="button"
      class={`cpu-state ${state} ${isFaint ? 'faint' : ''}`}
      title={title}
      aria-label={title}
      disabled={first === undefined}
      onClick={() => props.setSelection({ ranks: rangesOf(threads.map(({ rank }) => rank)) })}
    >
      <small>{cpu}</small>
      {shown.map((label) => (
        <span key={label}>{label}</span>
      ))}
    </button>
  );
}

export function NodeCard({ node, props }: { node: NodeMap; props: ViewProps }) {
  const domains = tilesOf(node);
  const cores = domains.flatMap((domain) => domain.cores);
  const used = cores.filter((core) => core.some(({ threads }) => threads.length > 0));
  const isThreaded = node.threads.some(({ thread }) => thread > 0);
  return (
    <section class="card node">
      <h2>
        {node.host}
        <span class="aside">
          {describeRanks(rangesOf(node.threads.map(({ rank }) => rank)))} ·{' '}
          {plural(node.threads.length, 'thread')} on {used.length} of {plural(cores.length, 'core')}
        </span>
      </h2>
      {domains.map(({ name, cores }) => (
        <div key={name}>
          {domains.length > 1 && <h3 class="help">{name}</h3>}
          <div class="cores">
            {cores.map((core) => (
              <span key={core[0]?.cpu} class="core-of-node">
                {core.map((tile) => (
                  <Cpu key={tile.cpu} tile={tile} isThreaded={isThreaded} props={props} />
                ))}
              </span>
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}

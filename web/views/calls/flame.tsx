import { useMemo, useRef, useState } from 'preact/hooks';
import type { PathNode } from '../../../src/model/detail-query.js';
import { toSeconds } from '../../../src/model/units.js';
import { Legend } from '../../ui/bars.js';
import { formatShare, formatTime } from '../../ui/format.js';
import { useCanvas, useDrawing } from '../chart/canvas.js';
import type { View, ViewProps } from '../view.js';
import { type Box, boxAt, LEVEL_HEIGHT, labelOf, layOut, MAX_LEVELS, paint } from './flame-drawing.js';
import { type SearchedTree, TreeFrame, useCallTree } from './frame.js';
import { ancestorsOf, CODE_KINDS, hasCallPaths, honouredByPaths, kindOf } from './tree.js';

const KIND_NOTES = { function: '', inlined: 'inlined, ', parallel: 'parallel region, ' };

/** Boxes are in order of level, then from left to right. */
function neighbour(boxes: readonly Box[], from: Box, key: string): Box | undefined {
  const beside = (step: number): Box | undefined => {
    const box = boxes[boxes.indexOf(from) + step];
    return box?.level === from.level ? box : undefined;
  };
  const across = (step: number): Box | undefined =>
    boxAt(boxes, from.left + 0.25, (from.level + step) * LEVEL_HEIGHT);
  return { ArrowLeft: beside(-1), ArrowRight: beside(1), ArrowUp: across(-1), ArrowDown: across(1) }[key];
}

function Details({ node, root }: { node: PathNode; root: PathNode }) {
  return (
    <p class="frame-details" aria-live="polite">
      <strong title={labelOf(node)}>{labelOf(node)}</strong>
      <span class="help">
        {KIND_NOTES[node.kind]}
        {node.module}
      </span>
      <span class="grow" />
      <span>
        {formatTime(toSeconds(node.totalNs))} of CPU time ({formatShare(node.totalNs / root.totalNs)}),{' '}
        {formatTime(toSeconds(node.selfNs))} in itself
      </span>
    </p>
  );
}

function Graph({ tree, matches, params, setParams }: SearchedTree & ViewProps) {
  const [canvas, { width }] = useCanvas();
  const outline = useRef<HTMLDivElement>(null);

  const zoomed = useMemo(
    () => tree.nodes.find(({ path }) => `${path}` === params.zoom) ?? tree.root,
    [tree, params.zoom],
  );
  const boxes = useMemo(() => layOut(ancestorsOf(tree, zoomed), zoomed, width), [tree, zoomed, width]);
  const levels = (boxes.at(-1)?.level ?? 0) + 1;
  const [pointed, setPointed] = useState<PathNode | undefined>();
  const current = boxes.find(({ node }) => node === pointed);

  const height = levels * LEVEL_HEIGHT;
  useDrawing(canvas, { width, height }, (context) => paint(context, boxes, matches));

  const zoomTo = (node: PathNode): void =>
    setParams({ zoom: node === tree.root ? undefined : `${node.path}` });
  const onKeyDown = (event: KeyboardEvent): void => {
    const from = current ?? (boxes.find(({ node }) => node === zoomed) as Box);
    if (event.altKey || event.metaKey) return;
    if (event.key === 'Enter') zoomTo(from.node);
    else if (event.key === 'Escape') zoomTo(tree.root);
    else if (event.key.startsWith('Arrow')) {
      setPointed((neighbour(boxes, from, event.key) ?? from).node);
      requestAnimationFrame(() => outline.current?.scrollIntoView({ block: 'nearest' }));
    } else return;
    event.preventDefault();
  };

  return (
    <div class="card flame">
      <Details node={current?.node ?? zoomed} root={tree.root} />
      <div class="flame-levels">
        <canvas
          ref={canvas}
          tabIndex={0}
          aria-label="Flame graph. The arrow keys move, Enter zooms in and Escape zooms out."
          style={{ height: `${height}px` }}
          onKeyDown={onKeyDown}
          onMouseMove={({ offsetX, offsetY }) => setPointed(boxAt(boxes, offsetX, offsetY)?.node)}
          onMouseLeave={() => setPointed(undefined)}
          onClick={({ offsetX, offsetY }) => zoomTo(boxAt(boxes, offsetX, offsetY)?.node ?? zoomed)}
        />
        {current && (
          <div
            ref={outline}
            class="flame-outline"
            style={{
              top: `${current.level * LEVEL_HEIGHT}px`,
              left: `${current.left}px`,
              width: `${current.width}px`,
              height: `${LEVEL_HEIGHT - 1}px`,
            }}
          />
        )}
        {levels === MAX_LEVELS && <p class="help">Zoom in to see deeper calls.</p>}
      </div>
    </div>
  );
}

function Flame(props: ViewProps) {
  const searched = useCallTree(props);
  const kinds = useMemo(() => new Set<string>(searched.tree.nodes.map(kindOf)), [searched.tree]);
  const tools = (
    <>
      <span class="flame-legend">
        <Legend
          items={Object.entries(CODE_KINDS).flatMap(([kind, item]) => (kinds.has(kind) ? [item] : []))}
        />
      </span>
      <button
        type="button"
        disabled={props.params.zoom === undefined}
        onClick={() => props.setParams({ zoom: undefined })}
      >
        Zoom out
      </button>
    </>
  );
  const help =
    'Width is CPU time, summed over ranks and threads; left to right is not time. Inlined code is fainter. Click a function to zoom in.';
  return (
    <TreeFrame {...searched} props={props} tools={tools} help={help}>
      <Graph {...searched} {...props} />
    </TreeFrame>
  );
}

export const flameView: View = {
  id: 'flame',
  title: 'Flame graph',
  group: 'Code',
  help: 'Which calls the CPU time went to. Each function stands above those that it calls.',
  hasData: hasCallPaths,
  honours: honouredByPaths,
  Component: Flame,
};

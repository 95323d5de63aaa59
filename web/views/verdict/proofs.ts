/** The views that show what a finding claims. */
import { parseRanges } from '../../../src/model/ranges.js';
import { describeLine } from '../../../src/model/wording.js';
import type { PageFinding } from '../../../src/output/html/page-data.js';
import { sourceLink } from '../source/link.js';
import type { View, ViewProps } from '../view.js';

const MAX_VIEWS = 4;

/** For a page that has none of a finding's own views. */
const OTHERWISE = ['figures', 'functions', 'ranks'];

/** These show a finding by setting the culprits beside the other ranks. */
const NEED_ALL_RANKS = ['timeline', 'heatmap', 'matrix'];

/** Puts the busiest ranks on top. */
const ORDERS: Record<string, string> = { ranks: '-Wall time' };

export interface Proof {
  title: string;
  href: string;
}

export function proofsOf(finding: PageFinding, props: ViewProps): Proof[] {
  const { data, views, linkTo } = props;
  if (finding.isInOtherStep) return [{ title: 'Steps', href: linkTo('steps') }];
  const kernel = finding.kernel ?? undefined;
  const own = finding.location.function ?? undefined;
  const sampled = data.detail?.paths?.labels.find(({ name }) => name === own)?.name;
  const present = (targets: readonly string[]): { view: View; tab: string | undefined }[] =>
    targets.flatMap((target) => {
      const [id, tab] = target.split('/');
      return views.filter((view) => view.id === id).map((view) => ({ view, tab }));
    });
  const chosen = present(finding.views);

  const proofs = (chosen.length > 0 ? chosen : present(OTHERWISE))
    .slice(0, MAX_VIEWS)
    .map(({ view, tab }): Proof => {
      const chosenCode =
        view.id === 'flame' ? { q: sampled } : { mark: view.id === 'kernels' ? kernel : own };
      const isOverTime = NEED_ALL_RANKS.includes(view.id);
      const params = isOverTime ? { measure: tab } : { tab, sort: ORDERS[view.id], ...chosenCode };
      const selects = !isOverTime && view.honours(data, params).includes('ranks');
      const ranks = selects ? parseRanges(finding.culpritRanks) : null;
      return { title: view.title, href: linkTo(view.id, params, { ranks, time: null }) };
    });
  const source = sourceLink(finding.location, {
    data,
    linkTo: (view, params) => linkTo(view, params, { ranks: null, time: null }),
  });
  return source === null ? proofs : [...proofs, { title: describeLine(finding.location), href: source }];
}

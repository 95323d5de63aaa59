/** For output/export/recorded.ts, until it calls `gpuEvents`. An entry's `detail` is its name already. */
export const CUPTI_DIRECTIONS = new Proxy<Record<string, string>>({}, { get: (_, name) => name });
export const CUPTI_UNIFIED_KINDS = CUPTI_DIRECTIONS;

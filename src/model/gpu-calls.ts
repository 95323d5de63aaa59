/** What a call to a GPU's API does. Readers mark each call with it, so that no analysis knows a maker's names. */

const ROLES = {
  launch: /^cu(da)?(Graph)?Launch(?!HostFunc)/,
  // These return only when the device has done its work.
  wait: /Synchronize|Memcpy(?!\w*Async)/,
  'choose-device': /^cudaSetDevice$/,
  // Managed memory moves, and pools and mappings name their own device.
  'allocate-on-current-device': /^cu(daMalloc(Pitch|3D|Array|3DArray)?|MemAlloc(Pitch)?|Array(3D)?Create)$/,
  'allocate-managed': /Managed$/,
};

export interface CallMark {
  /** Null for any other call, and for what is no call. */
  role: keyof typeof ROLES | null;
  /** The runtime calls the driver, so a source may have timed the same work in both. */
  layer: 'runtime' | 'driver' | null;
}

export function markCall(kind: string, name: string): CallMark {
  if (kind !== 'call') return { role: null, layer: null };
  const role = (Object.keys(ROLES) as (keyof typeof ROLES)[]).find((each) => ROLES[each].test(name)) ?? null;
  return { role, layer: name.startsWith('cuda') ? 'runtime' : 'driver' };
}

/** The GPU code in a program's own file. */
import type { DeviceCode, Offload } from '../../model/binary.js';
import { unlessDamaged } from '../elf/error.js';
import type { ElfFile } from '../elf/file.js';
import { findInSection } from '../elf/search.js';
import { namesDynamicSymbol } from '../elf/symbols.js';
import { readFatbins } from './fatbin.js';

const EM_CUDA = 190;
const ELF_HEADER_BYTES = 64;
const MAX_TARGETS = 64;

/** The runtime calls that compilers make for a region: GCC's, then NVIDIA's or LLVM's. */
const ENTRY_POINTS = [
  ['OpenACC', 'GOACC_parallel', '__pgi_uacc_'],
  ['OpenMP target', 'GOMP_target_ext', '__tgt_target', '__nvomp_target'],
] as const;

/** Where compilers other than nvcc put their images. */
const IMAGE_SECTIONS = ['.rodata', '.llvm.offloading', '.hip_fatbin'];

/** Targets that are written as text: in PTX, and in the names of AMD's code objects. */
const TEXT_TARGETS = [
  { marker: '.target sm_', pattern: /^\.target (sm_\d+a?)\b/, isPortable: true },
  { marker: 'amdgcn-amd-amdhsa-', pattern: /^[a-z-]+-(gfx[0-9a-f]+)/, isPortable: false },
];

function* findImages(elf: ElfFile, section: string): Generator<DeviceCode> {
  for (const { marker, pattern, isPortable } of TEXT_TARGETS) {
    for (const bytes of findInSection(elf, section, marker, 40)) {
      const target = pattern.exec(bytes.toString('latin1'))?.[1];
      if (target !== undefined) yield { target, isPortable };
    }
  }
  for (const header of findInSection(elf, section, '\x7fELF', ELF_HEADER_BYTES)) {
    if (header.length < ELF_HEADER_BYTES || header.readUInt16LE(18) !== EM_CUDA) continue;
    // The capability is the first byte of e_flags, or the second from version 8 of the ABI.
    yield { target: `sm_${header[header.readUInt8(8) >= 8 ? 49 : 48]}`, isPortable: false };
  }
}

export function readOffload(elf: ElfFile): Offload {
  const uses = (name: string) => namesDynamicSymbol(elf, name);
  const models: Offload['models'] = ENTRY_POINTS.filter(([, ...calls]) => calls.some(uses)).map(
    ([model]) => model,
  );
  const fatbins = elf.section('.nv_fatbin');
  const hasGccRegions = ENTRY_POINTS.some(([, gccCall]) => uses(gccCall));
  if (fatbins && models.length === 0) models.push('CUDA');
  if (elf.section('.hip_fatbin')) models.push('HIP');

  const code = new Map<string, DeviceCode>();
  const add = ({ target, isPortable }: DeviceCode) => {
    if (code.size < MAX_TARGETS) code.set(`${target} ${isPortable}`, { target, isPortable });
  };
  let isDebugBuild = false;
  unlessDamaged(() => {
    for (const entry of fatbins ? readFatbins(elf, fatbins) : []) {
      add(entry);
      isDebugBuild ||= entry.isDebugBuild;
    }
    if (models.every((model) => model === 'CUDA')) return;
    for (const section of IMAGE_SECTIONS) for (const image of findImages(elf, section)) add(image);
  }, undefined);

  return {
    models,
    code: [...code.values()].sort((a, b) => a.target.localeCompare(b.target, 'en', { numeric: true })),
    isDebugBuild,
    isHostOnly: hasGccRegions && !uses('GOMP_offload_register'),
  };
}

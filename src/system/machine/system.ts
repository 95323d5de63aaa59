import { existsSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import type { System } from '../../model/inventory.js';
import { readCpuFlags } from './cpu.js';
import { ask, type Host, readField, readText } from './host.js';

/**
 * What each leaves in the firmware's tables, the list of clocks or the kernel's name. More specific signs come
 * first.
 */
const HYPERVISORS = [
  ['WSL', /microsoft-standard/],
  ['VMware', /VMware/],
  ['VirtualBox', /VirtualBox/],
  ['KVM', /KVM|kvm-clock/],
  ['Hyper-V', /hyperv_clocksource|Microsoft Corporation Virtual Machine/],
  ['Xen', /\bxen\b/i],
  ['QEMU', /QEMU/],
] as const;

const HYPERVISOR_SIGNS = [
  '/sys/class/dmi/id/sys_vendor',
  '/sys/class/dmi/id/product_name',
  '/sys/hypervisor/type',
  '/sys/devices/system/clocksource/clocksource0/available_clocksource',
  '/proc/sys/kernel/osrelease',
];

const CONTAINERS = [
  ['Apptainer or Singularity', '.singularity.d'],
  ['Podman', 'run/.containerenv'],
  ['Docker', '.dockerenv'],
] as const;

function readHypervisor(host: Host): string | null {
  const signs = HYPERVISOR_SIGNS.map((file) => readText(host, file)).join(' ');
  const [name] = HYPERVISORS.find(([, sign]) => sign.test(signs)) ?? [];
  return name ?? (readCpuFlags(host).includes('hypervisor') ? 'unknown' : null);
}

function readContainer({ root, env }: Host): string | null {
  if (env.KUBERNETES_SERVICE_HOST) return 'Kubernetes';
  return CONTAINERS.find(([, file]) => existsSync(join(root, file)))?.[0] ?? null;
}

export async function readSystem(host: Host): Promise<System> {
  const { text } = await ask(host, '/usr/bin/getconf', ['GNU_LIBC_VERSION']);
  return {
    host: readText(host, '/proc/sys/kernel/hostname'),
    os: readField(host, '/etc/os-release', 'PRETTY_NAME'),
    kernel: readText(host, '/proc/sys/kernel/osrelease'),
    architecture: machine(),
    glibc: /^glibc (\S+)/.exec(text ?? '')?.[1] ?? null,
    hypervisor: readHypervisor(host),
    container: readContainer(host),
  };
}

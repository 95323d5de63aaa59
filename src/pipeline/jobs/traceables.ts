export { inSharedMemory, type PackedTraceIndex as PackedTraceable, pack, unpack } from './trace-index.js';

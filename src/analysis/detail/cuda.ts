export { deviceWork as cudaWork } from './device-work.js';

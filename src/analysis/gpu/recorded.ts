export { summariseRankGpu } from './activity.js';

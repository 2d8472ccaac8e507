export { housekeepingWorkflow } from './housekeeping.js';
export { scanWorkflow } from './scan.js';

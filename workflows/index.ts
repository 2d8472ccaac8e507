export { acceptanceWorkflow } from './acceptance.js';
export { deliveryWorkflow } from './delivery.js';
export { housekeepingWorkflow } from './housekeeping.js';
export { scanWorkflow } from './scan.js';
export { slaDigestWorkflow } from './sla-digest.js';

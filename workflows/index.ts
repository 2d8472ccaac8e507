export { acceptanceWorkflow } from './acceptance.js';
export { deliveryWorkflow } from './delivery.js';
export { feedsWorkflow } from './feeds.js';
export { housekeepingWorkflow } from './housekeeping.js';
export { retentionWorkflow } from './retention.js';
export { retestWorkflow } from './retest.js';
export { scanWorkflow } from './scan.js';
export { slaDigestWorkflow } from './sla-digest.js';

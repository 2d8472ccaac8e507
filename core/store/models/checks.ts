import type { CheckStatus, Resource } from '../../rules/finding.js';
import type { Product, Severity } from '../../rules/vocabulary.js';
import { Mixed, RequiredText, tenantSchema, type TenantRecord } from '../schema.js';

/** The latest result of one check on one resource. Its time is that of its scope's newest scan. */
export interface CheckRecord extends TenantRecord {
  config: string;
  scope: string;
  key: string;
  digest: string;
  tool: string;
  product: Product;
  rule: string;
  title: string;
  status: CheckStatus;
  /** The other results that the report had for this check and resource, as for several Pods of one workload. */
  also?: Partial<Record<CheckStatus, number>>;
  severity: Severity;
  resource: Resource;
  framework_tags: string[];
}

export const checkSchema = tenantSchema<CheckRecord>('check_results', {
  config: RequiredText,
  scope: RequiredText,
  key: RequiredText,
  digest: RequiredText,
  tool: RequiredText,
  product: RequiredText,
  rule: RequiredText,
  title: String,
  status: RequiredText,
  also: Mixed,
  severity: RequiredText,
  resource: Mixed,
  framework_tags: [String],
}).index({ org: 1, scope: 1, key: 1 });

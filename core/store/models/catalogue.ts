import { RequiredDate, RequiredText, tenantSchema, type TenantRecord } from '../schema.js';

export interface TargetRecord extends TenantRecord {
  name: string;
  /** Its present and former names in lower case, so that a rename does not break a pipeline. */
  handles: string[];
  origin?: string;
  tags: string[];
  created_at: Date;
}

export const targetSchema = tenantSchema<TargetRecord>('targets', {
  name: RequiredText,
  handles: [String],
  origin: String,
  tags: [String],
  created_at: RequiredDate,
})
  .index({ org: 1, handles: 1 }, { unique: true })
  .index({ org: 1, origin: 1 }, { unique: true, partialFilterExpression: { origin: { $exists: true } } })
  .index({ org: 1, tags: 1 });

export interface ConfigRecord extends TenantRecord {
  name: string;
  /** The name in lower case. */
  handle: string;
  branch?: string;
  /** Whether a finding that a complete scan leaves out is gone. Unset leaves that to the format. */
  absence_closes?: boolean;
  trust_suppressions: boolean;
  archived: boolean;
  /** How many scans have been queued. Each takes the next number, and they apply in that order. */
  queued_scans: number;
  created_at: Date;
}

export const configSchema = tenantSchema<ConfigRecord>('scan_configs', {
  name: RequiredText,
  handle: RequiredText,
  branch: String,
  absence_closes: Boolean,
  trust_suppressions: Boolean,
  archived: Boolean,
  queued_scans: Number,
  created_at: RequiredDate,
}).index({ org: 1, handle: 1 }, { unique: true });

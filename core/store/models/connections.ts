import type { ActorRef } from '../../rules/access.js';
import type { Provider, Severity } from '../../rules/vocabulary.js';
import { Mixed, RequiredDate, RequiredText, tenantSchema, type TenantRecord } from '../schema.js';
import type { Sealed } from '../vault.js';

export const CHECK_OUTCOMES = ['pending', 'ok', 'failed'] as const;

/** A repository, or a Jira project. */
export interface ConnectionRecord extends TenantRecord {
  name: string;
  /** The name in lower case. */
  handle: string;
  /** These three never change, so that a stored token cannot be sent elsewhere, nor an approved diff. */
  provider: Provider;
  url: string;
  project: string;
  token: Sealed;
  email?: string;
  issue_type?: string;
  /** It takes the tickets of configs that name no tracker. */
  tickets: boolean;
  check: { status: (typeof CHECK_OUTCOMES)[number]; detail?: string; default_branch?: string; at: Date };
  /** Keeps the writes of all workers apart. */
  next_write_at?: Date;
  /** The host asked for no calls before then. */
  paused_until?: Date;
  created_at: Date;
}

export const connectionSchema = tenantSchema<ConnectionRecord>('connections', {
  name: RequiredText,
  handle: RequiredText,
  provider: RequiredText,
  url: RequiredText,
  project: RequiredText,
  token: Mixed,
  email: String,
  issue_type: String,
  tickets: Boolean,
  check: Mixed,
  next_write_at: Date,
  paused_until: Date,
  created_at: RequiredDate,
}).index({ org: 1, handle: 1 }, { unique: true });

export const TICKET_STATUSES = ['queued', 'created', 'failed'] as const;

/** The intent to file a ticket, stored before anything is sent. */
export interface TicketRecord extends TenantRecord {
  finding: string;
  provider: Provider;
  connection: string;
  /** Nobody chose the connection for tickets: it is just the finding's repository. */
  by_default: boolean;
  title?: string;
  severity?: Severity;
  status: (typeof TICKET_STATUSES)[number];
  /** When a request went out that may have created it. */
  sent_at?: Date;
  first_sent_at?: Date;
  failures: number;
  next_at?: Date;
  key?: string;
  url?: string;
  error?: string;
  by: ActorRef;
  workflow_id: string;
  created_at: Date;
}

export const ticketSchema = tenantSchema<TicketRecord>('tickets', {
  finding: RequiredText,
  provider: RequiredText,
  connection: RequiredText,
  by_default: Boolean,
  title: String,
  severity: String,
  status: RequiredText,
  sent_at: Date,
  first_sent_at: Date,
  failures: Number,
  next_at: Date,
  key: String,
  url: String,
  error: String,
  by: Mixed,
  workflow_id: RequiredText,
  created_at: RequiredDate,
})
  .index({ org: 1, finding: 1, provider: 1 }, { unique: true })
  .index({ org: 1, status: 1, _id: -1 });

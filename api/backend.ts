import type { ToolPolicy } from '../core/rules/tool-policy.js';
import type { Context } from '../core/services/context.js';
import type { DatabaseWatch } from '../infra/database-watch.js';
import type { Temporal } from '../infra/temporal.js';

/** What the HTTP layer is given. */
export interface Backend {
  context: Context;
  /** The same data through the database user that cannot write. */
  reader: Context;
  database: DatabaseWatch;
  temporal: Temporal;
  mcpWrites: boolean;
  mcpTools: ToolPolicy;
  /** How many proxies in front of us may say where a request came from. */
  trustedProxies: number;
}

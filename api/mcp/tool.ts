import type { z } from 'zod';
import type { KeyActor } from '../../core/rules/access.js';
import type { Context } from '../../core/services/context.js';

export interface ToolCall {
  context: Context;
  actor: KeyActor;
}

/** A tool is data and one call into the services. The registry adds authorisation, the firewall and the audit. */
export interface Tool<Input = unknown, Output extends object = object> {
  name: string;
  title: string;
  description: string;
  access: 'read' | 'write';
  /** For a write tool: whether it can overwrite something, and whether a repeat changes nothing more. */
  effect?: {
    destructive: boolean;
    idempotent: boolean;
    /** It reaches a code host or a tracker. */
    openWorld?: boolean;
    /** Clients that can are told to ask their user every time. */
    needsUser?: boolean;
  };
  input: z.ZodType<Input>;
  /** Only the fields it lists reach the model. */
  output: z.ZodType<Output>;
  /** The longest text in a result, after masking. */
  textLimit: number;
  /** A read tool's context is the one that cannot write. */
  run: (input: Input, call: ToolCall) => Promise<Output>;
  /** Is given the result as it left the firewall. */
  delivered?: (screened: Output, call: ToolCall) => Promise<void>;
}

export function defineTool<Input, Output extends object>(tool: Tool<Input, Output>): Tool {
  return tool as unknown as Tool;
}

import { z } from 'zod';
import { may, type KeyActor } from '../../core/rules/access.js';
import { parseInput } from '../../core/rules/input.js';
import { Refusal } from '../../core/rules/refusal.js';
import { cut } from '../../core/rules/text.js';
import { cleanForModel } from '../../core/rules/untrusted.js';
import { audit, type Outcome } from '../../core/services/audit.js';
import type { Backend } from '../backend.js';
import { jsonSchema } from '../json-schema.js';
import { explain } from '../problems.js';
import { screenError, screenInput, screenResult } from './firewall.js';
import type { Tool } from './tool.js';
import { TOOLS } from './tools/index.js';

const AUDITED_PARAMETER_CHARS = 2000;

export type ToolOutcome = { result: Record<string, unknown> } | { error: string; unknownTool?: boolean };

function definitionOf({ name, title, description, input, output, access, effect }: Tool): object {
  const outputSchema = jsonSchema(output, 'output');
  return {
    name,
    title,
    description,
    inputSchema: jsonSchema(input, 'input'),
    outputSchema: {
      ...outputSchema,
      properties: { notice: jsonSchema(z.string(), 'output'), ...outputSchema.properties },
    },
    annotations: {
      readOnlyHint: access === 'read',
      destructiveHint: effect?.destructive ?? false,
      idempotentHint: effect?.idempotent ?? true,
      openWorldHint: effect?.openWorld ?? false,
    },
    ...(effect?.needsUser && { _meta: { 'anthropic/requiresUserInteraction': true } }),
  };
}

const DEFINITIONS = new Map(TOOLS.map((tool) => [tool, definitionOf(tool)]));

/** To any other key, a write tool does not exist. */
function toolsFor({ mcpWrites }: Backend, actor: KeyActor): Tool[] {
  return TOOLS.filter(({ access }) => access === 'read' || (mcpWrites && may(actor, 'change')));
}

export function toolDefinitions(backend: Backend, actor: KeyActor): object[] {
  return toolsFor(backend, actor).flatMap((tool) => DEFINITIONS.get(tool) ?? []);
}

export function outcomeOf(error: unknown): Outcome {
  if (!(error instanceof Refusal)) return 'failed';
  return error.kind === 'forbidden' || error.kind === 'rate_limited' ? 'denied' : 'invalid';
}

export async function auditCall(
  { context }: Backend,
  actor: KeyActor,
  call: { name?: unknown; arguments?: unknown },
  outcome: Outcome,
  reason?: string,
): Promise<void> {
  // As one text, so that field names are masked too and no shape of input can trouble the database.
  const parameters = cut(cleanForModel(JSON.stringify(call.arguments ?? {})), AUDITED_PARAMETER_CHARS);
  const tool = typeof call.name === 'string' ? cut(call.name, 200) : null;
  await audit(context, actor, { action: 'mcp.tool_called', outcome, details: { tool, parameters, reason } });
}

/** The only way to a tool. Nothing is returned unless its audit entry is stored. */
export async function callTool(
  backend: Backend,
  actor: KeyActor,
  call: { name: string; arguments?: unknown },
): Promise<ToolOutcome> {
  const tools = toolsFor(backend, actor);
  const tool = tools.find(({ name }) => name === call.name);
  let result;
  try {
    if (!tool)
      throw new Refusal(
        'not_found',
        `There is no such tool. The tools are: ${tools.map(({ name }) => name).join(', ')}.`,
      );
    const input = parseInput(tool.input, screenInput(call.arguments ?? {}));
    const context = tool.access === 'read' ? backend.reader : backend.context;
    result = screenResult(tool.output.parse(await tool.run(input, { context, actor })), tool.textLimit);
    await tool.delivered?.(result, { context, actor });
  } catch (error) {
    const reason = screenError(explain(error).detail);
    await auditCall(backend, actor, call, outcomeOf(error), reason);
    return { error: reason, unknownTool: !tool };
  }
  await auditCall(backend, actor, call, 'ok');
  return { result };
}

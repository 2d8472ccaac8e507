import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type RequestId,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import type { Request, Response } from 'express';
import type { KeyActor } from '../../core/rules/access.js';
import { VERSION } from '../../infra/package.js';
import type { Backend } from '../backend.js';
import { explain } from '../problems.js';
import { NOTICE } from './firewall.js';
import { callTool, toolDefinitions } from './registry.js';

const INSTRUCTIONS = `Fixpoint keeps this organisation's security findings. ${NOTICE} [secret:KIND] stands where a secret was removed.`;
/** Shared, because the SDK would otherwise build one for every request. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Serves one stateless request through the SDK. Returns the ids of the calls that reached the registry. */
export async function serveWithSdk(
  backend: Backend,
  actor: KeyActor,
  request: Request,
  response: Response,
  body: unknown,
): Promise<Set<RequestId>> {
  const handled = new Set<RequestId>();
  // The plain handlers, since the SDK's own tool layer answers bad arguments before they could be audited.
  const { server } = new McpServer(
    { name: 'fixpoint', version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS, jsonSchemaValidator },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolDefinitions(backend, actor) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { requestId }) => {
    handled.add(requestId);
    const outcome = await callTool(backend, actor, params).catch((error: unknown) => ({
      error: explain(error).detail,
      unknownTool: false,
    }));
    if ('result' in outcome)
      return { structuredContent: outcome.result, content: [{ type: 'text', text: JSON.stringify(outcome.result) }] };
    if (outcome.unknownTool) throw new McpError(ErrorCode.InvalidParams, outcome.error);
    return { isError: true, content: [{ type: 'text', text: outcome.error }] };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  await server.connect(transport);
  try {
    await transport.handleRequest(request, response, body);
  } finally {
    await server.close();
  }
  return handled;
}

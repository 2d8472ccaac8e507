import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { explain } from '../problems.js';
import { toolDefinitions } from './catalogue.js';
import type { Exchange } from './exchange.js';
import { screenError } from './firewall.js';
import { INSTRUCTIONS, SERVER_INFO } from './identity.js';
import { promptDefinitions, promptFor } from './prompts.js';
import { callTool, resultOf, settled } from './registry.js';

/** Shared, because the SDK would otherwise build one for every request. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Serves the revisions up to 2025-11-25. Without a session they have no way to ask the user. */
export async function serveLegacy({ backend, actor, request, response, body, handled }: Exchange): Promise<void> {
  // The plain handlers, since the SDK's own tool layer answers bad arguments before they could be audited.
  const { server } = new McpServer(SERVER_INFO, {
    capabilities: { tools: {}, prompts: {} },
    instructions: INSTRUCTIONS,
    jsonSchemaValidator,
  });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolDefinitions(backend, actor) }));
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts: promptDefinitions(backend, actor) }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => {
    try {
      return promptFor(backend, actor, params.name, params.arguments);
    } catch (error) {
      throw new McpError(ErrorCode.InvalidParams, screenError(explain(error).detail));
    }
  });
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: input } }, { requestId }) => {
    handled.add(requestId);
    const outcome = await settled(callTool(backend, actor, { name, arguments: input }));
    if ('error' in outcome && outcome.unknownTool) throw new McpError(ErrorCode.InvalidParams, outcome.error);
    return resultOf(outcome);
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  await server.connect(transport);
  try {
    await transport.handleRequest(request, response, body);
  } finally {
    await server.close();
  }
}

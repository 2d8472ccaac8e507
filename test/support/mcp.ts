import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { cleanUp } from './shared.js';

/** The SDK's own client. Having listed the tools, it checks each result against the tool's output schema. */
export async function assistant(api) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${api.url}/mcp`), { requestInit: { headers: api.headers } }),
  );
  cleanUp(() => client.close());
  const { tools } = await client.listTools();
  const raw = (name, input = {}) => client.callTool({ name, arguments: input });
  return {
    client,
    tools,
    raw,
    async call(name, input?) {
      const result = await raw(name, input);
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    },
  };
}

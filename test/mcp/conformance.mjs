// `npm run conformance`: the generic scenarios of the protocol's own suite, against a new instance.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { delimiter, dirname } from 'node:path';
import { freePorts } from '../../dist/infra/embedded/ports.js';
import { findProgram } from '../../dist/infra/embedded/programs.js';
import { readSettings, Settings } from '../../dist/infra/settings.js';
import { withInstance } from '../bench/measuring.mjs';

const NODE_22 = {
  title: 'Node 22',
  command: 'node',
  versionArgument: '--version',
  version: /^v(2[2-9]|[3-9]\d)\./,
  condaPackage: 'nodejs=22',
};
const LISTS = ['tools-list', 'prompts-list', 'dns-rebinding-protection'];
/** The suite's other scenarios need tools and prompts of its own on the server. */
const RUNS = [
  { version: '0.1.16', flags: [], scenarios: ['server-initialize', 'ping', ...LISTS] },
  {
    version: '0.2.0-alpha.12',
    flags: ['--spec-version', '2026-07-28'],
    scenarios: [...LISTS, 'http-header-validation', 'server-sse-multiple-streams'],
  },
];

const PATH = dirname(await findProgram(NODE_22, readSettings(Settings))) + delimiter + process.env.PATH;

// The suite cannot send a key, so a proxy adds it. That is then the address that requests come from.
let upstream;
const proxy = createServer((incoming, outgoing) => {
  const forwarded = request(
    upstream.url + incoming.url,
    { method: incoming.method, headers: { ...incoming.headers, ...upstream.headers } },
    (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
  );
  incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
});
await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
const address = `http://127.0.0.1:${proxy.address().port}`;
const { api: port } = await freePorts({ api: 0 });

await withInstance(
  async (server) => {
    upstream = { url: `http://127.0.0.1:${port}`, headers: server.headers };
    for (const { version, flags, scenarios } of RUNS) {
      for (const scenario of scenarios) {
        const args = [
          'exec',
          '--yes',
          '--ignore-scripts',
          `--package=@modelcontextprotocol/conformance@${version}`,
          '--',
          'conformance',
          'server',
          '--url',
          `${address}/mcp`,
          '--scenario',
          scenario,
          ...flags,
        ];
        const suite = spawn('npm', args, { cwd: server.folder, env: { ...process.env, PATH } });
        let output = '';
        for (const stream of [suite.stdout, suite.stderr]) stream.on('data', (text) => (output += text));
        const [code] = await once(suite, 'close');
        console.log(
          `${code === 0 ? 'pass' : 'FAIL'}  ${version}  ${scenario}  ${/Passed: .*/.exec(output)?.[0] ?? ''}`,
        );
        if (code !== 0) console.log(output);
        process.exitCode ||= code;
      }
    }
  },
  { FIXPOINT_PORT: String(port), FIXPOINT_PUBLIC_URL: address, FIXPOINT_MCP_WRITES: 'true' },
);
proxy.closeAllConnections();

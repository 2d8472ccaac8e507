import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { withEstate } from './estate.mjs';
import { against, latencies, percentile, searchThroughMcp, spread, thousands, untilCorrelated } from './measuring.mjs';

// The smaller organisation, since a slower query would hide what the rest costs.
const SIZE = Number(process.env.BENCH_FINDINGS ?? 100_000);
const [ROUNDS, CALLS] = [10, 50];

await withEstate(SIZE, async (server) => {
  await untilCorrelated(server);
  const child = fork(new URL('bare-mcp.mjs', import.meta.url), [server.folder]);
  try {
    const [port] = await once(child, 'message');
    const servers = [{ url: `http://127.0.0.1:${port}` }, server];
    const search = (one) => searchThroughMcp(one, { product: 'pentest' });
    const ids = async (one) => (await search(one)).items.map(({ id }) => id);
    assert.deepEqual(await ids(server), await ids(servers[0]));
    for (const one of servers) await latencies(4 * CALLS, () => search(one));
    const [bare, ours] = [[], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      bare.push(...(await latencies(CALLS, () => search(servers[0]))));
      ours.push(...(await latencies(CALLS, () => search(server))));
    }
    const ratio = percentile(ours, 0.5) / percentile(bare, 0.5);
    console.log(`gateway: svc_findings_search over ${thousands(SIZE)} findings`);
    console.log(`  a bare SDK server       ${spread(bare)}`);
    console.log(`  /mcp                    ${spread(ours)}  ${ratio.toFixed(2)}× at p50, ${against(ratio, 2, '×')}`);
  } finally {
    child.kill();
  }
});

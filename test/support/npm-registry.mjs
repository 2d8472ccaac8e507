// An npm registry with a few invented packages. `latest` is each one's first version, so a fresh install is vulnerable.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

const PACKAGES = {
  quill: {
    '1.0.0': {},
    '1.0.1': {},
    '1.0.2': {},
    '1.0.3': {},
    '1.1.0': { dependencies: { ink: '^1.0.0' } },
    '2.0.0-rc.1': {},
    '2.0.0': { engines: { node: '>=18' } },
  },
  ink: { '1.0.0': {}, '1.0.1': {} },
  desk: { '1.0.0': { dependencies: { quill: '^1.0.0' } } },
  lamp: { '1.0.0': { dependencies: { quill: '1.0.0' } }, '1.0.1': { dependencies: { quill: '1.0.3' } } },
  '@office/token': { '3.1.0': {}, '3.1.1': {} },
};

export async function startNpmRegistry(folder) {
  const routes = new Map();
  const server = createServer(({ url }, response) => {
    const body = routes.get(decodeURIComponent(url));
    response
      .writeHead(body ? 200 : 404, {
        'content-type': url.endsWith('.tgz') ? 'application/octet-stream' : 'application/json',
      })
      .end(body ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  mkdirSync(join(folder, 'package'), { recursive: true });
  for (const [name, releases] of Object.entries(PACKAGES)) {
    const versions = {};
    for (const [version, fields] of Object.entries(releases)) {
      writeFileSync(join(folder, 'package/package.json'), JSON.stringify({ name, version, ...fields }));
      const tarball = execFileSync('tar', ['-czf', '-', 'package/package.json'], { cwd: folder });
      const path = `/${name}/-/${name.split('/').at(-1)}-${version}.tgz`;
      routes.set(path, tarball);
      const dist = {
        tarball: url + path,
        integrity: `sha512-${hash('sha512', tarball, 'base64')}`,
        shasum: hash('sha1', tarball),
      };
      versions[version] = { name, version, ...fields, dist };
    }
    routes.set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: Object.keys(versions)[0] }, versions }));
  }
  return url;
}

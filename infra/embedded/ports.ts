import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

async function reserve(port: number): Promise<Server> {
  const server = createServer().listen(port, LOOPBACK);
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    if (port === 0) throw error;
    return reserve(0);
  }
}

/** For each name its preferred port if that is free, else any free one. So addresses tend to outlive a restart. */
export async function freePorts<Name extends string>(preferred: Record<Name, number>): Promise<Record<Name, number>> {
  const reserved: [string, Server][] = [];
  for (const [name, port] of Object.entries<number>(preferred)) reserved.push([name, await reserve(port)]);
  const ports = reserved.map(([name, server]) => [name, (server.address() as AddressInfo).port]);
  await Promise.all(reserved.map(([, server]) => once(server.close(), 'close')));
  return Object.fromEntries(ports) as Record<Name, number>;
}

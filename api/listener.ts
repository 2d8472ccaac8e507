import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, Refusal } from '../core/rules/refusal.js';
import { HOUR_MS } from '../core/rules/time.js';

const DRAIN_MS = 5000;

/** Holds the port from the start, so that a taken one is found out first. Requests wait until there is a handler. */
export class Listener {
  private readonly server: Server;
  private handler?: RequestListener;
  private readonly waiting: [IncomingMessage, ServerResponse][] = [];

  constructor(private readonly host: string) {
    // A large report on a slow line takes far longer than Node's five minutes.
    this.server = createServer({ requestTimeout: 2 * HOUR_MS, keepAliveTimeout: 65_000 }, (request, response) => {
      if (this.handler) this.handler(request, response);
      else this.waiting.push([request, response]);
    });
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  async listen(port: number): Promise<void> {
    try {
      await once(this.server.listen(port, this.host), 'listening');
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EADDRINUSE')
        throw new Refusal('conflict', `FIXPOINT_PORT: port ${port} on ${this.host} is already in use`);
      throw new Refusal(
        'invalid',
        `${code === 'EACCES' ? 'FIXPOINT_PORT' : 'FIXPOINT_HOST'}: cannot listen (${messageOf(error)})`,
      );
    }
  }

  serve(handler: RequestListener): void {
    this.handler = handler;
    for (const [request, response] of this.waiting.splice(0)) handler(request, response);
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.server.closeAllConnections(), this.handler ? DRAIN_MS : 0);
    await new Promise((resolve) => this.server.close(resolve));
    clearTimeout(timer);
  }
}

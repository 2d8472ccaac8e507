import { literalAddress, outboundObstacle } from '../rules/outbound.js';
import { Refusal } from '../rules/refusal.js';
import type { Context } from './context.js';

/** A name is resolved and judged at each call. An address can be refused at once. */
export function refuseClosedAddress({ outboundAllow }: Context, field: string, host: string): void {
  const address = literalAddress(host);
  const obstacle = address && outboundObstacle(address, outboundAllow);
  if (obstacle) throw new Refusal('invalid', `${field}: ${obstacle}`);
}

import { lookup } from 'node:dns/promises';
import { literalAddress, outboundObstacle, type AddressRange } from '../../core/rules/outbound.js';
import { Refusal } from '../../core/rules/refusal.js';

interface Pinned {
  address: string;
  family: number;
}

/** Resolves a host once and judges every answer. Connect to these addresses, since a second look-up could give others. */
export async function pin(host: string, allowed: readonly AddressRange[]): Promise<Pinned[]> {
  const addresses = await lookup(literalAddress(host) ?? host, { all: true });
  const usable = addresses.filter(({ address }) => !outboundObstacle(address, allowed));
  if (usable.length > 0) return usable;
  throw new Refusal('forbidden', outboundObstacle(addresses[0]?.address ?? '::', allowed) ?? '');
}

import { openStore, type Store } from '../core/store/store.js';
import { connecting, required } from './connect.js';
import { attachToEmbedded, EmbeddedServers } from './embedded/embedded.js';
import type { Settings } from './settings.js';

/** The database as it is, with nothing created or migrated. An embedded one that is not running runs for this long. */
export async function withStore<T>(
  given: Settings,
  work: (store: Store, settings: Settings) => Promise<T>,
): Promise<T> {
  const [attached, embedded] = [attachToEmbedded(given), new EmbeddedServers(given)];
  try {
    const settings = attached.MONGODB_URI ? attached : await embedded.start({ temporal: false });
    const store = await connecting('MONGODB_URI', openStore(required(settings, 'MONGODB_URI')));
    return await work(store, settings).finally(() => store.connection.close());
  } finally {
    await embedded.stop();
  }
}

import { isDatabaseError as isDriverError, isDatabaseOutage as isDriverOutage } from './store.js';

/** When the server dies just before a write, the driver passes on the socket's own error. */
function isBrokenConnection(error: unknown): boolean {
  const { code, stack = '' } = (error ?? {}) as NodeJS.ErrnoException;
  return (code === 'EPIPE' || code === 'ECONNRESET') && stack.includes('Connection.writeCommand');
}

export function isDatabaseOutage(error: unknown): boolean {
  return isDriverOutage(error) || isBrokenConnection(error);
}

export function isDatabaseError(error: unknown): boolean {
  return isDriverError(error) || isBrokenConnection(error);
}

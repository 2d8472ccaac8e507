// Temporal stores every input for good, so these hold ids and numbers only.

export interface ScanRef {
  org: string;
  scan: string;
}

/** Tells a waiting scan that the one before it has ended. */
export const YOUR_TURN_SIGNAL = 'yourTurn';

/** Why a finding cannot be fixed in this repository. The other findings of an attempt go on. */
export class Unfixable extends Error {}

/** The repository no longer holds a vulnerable version. */
export class AlreadyFixed extends Unfixable {}

import type { Disclosure } from "../disclosure/disclosure.ts";
import { Refusal } from "../errors.ts";

export interface Pinned {
  readonly disclosure: Disclosure;
  /** The fingerprint that the owner expects. */
  readonly pin: string | undefined;
}

/** Said wherever an owner meets a pin, so that a matching one is not taken for an unchanged policy. */
export const PIN_COVERS =
  "A pin covers structure only: tables, columns, types, masks and keys. It does not notice a changed row filter, " +
  "or changed SQL behind a computed column, a view or a named query.";

/** A pin is a hash, so it cannot tell what changed. */
export const HOW_TO_SEE_DRIFT =
  "To see what changed, run `diff OLD`. After an edit, OLD is the earlier policy. After a migration, it is the output " +
  "of `check --json` from before: if you kept none, make it from a backup (--db), with the policy as it was then.";

export function hasDrifted({ pin, disclosure }: Pinned): boolean {
  return pin !== undefined && pin !== disclosure.fingerprint;
}

export function driftMessage({ pin, disclosure }: Pinned): string {
  return (
    `The disclosed structure has the fingerprint ${disclosure.fingerprint}, not the pinned ${pin}, so calls are ` +
    `refused. ${HOW_TO_SEE_DRIFT} Then accept it with \`check --pin\`. ${PIN_COVERS}`
  );
}

export function schemaMismatch(view: Pinned): Refusal {
  return new Refusal("SCHEMA_MISMATCH", "The schema differs from the one that the owner approved.", {
    hint: "Ask the owner to review the change and pin the new fingerprint.",
    forOwner: driftMessage(view),
  });
}

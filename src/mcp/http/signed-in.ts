import * as z from "zod";
import type { Caller } from "../../gateway/operation.ts";

export const subjectName = z.string().regex(/^\P{Cc}{1,256}$/u);

/** A caller whose subject, role and variables all come from a verified credential. */
export interface SignedIn extends Caller {
  readonly subject: string;
}

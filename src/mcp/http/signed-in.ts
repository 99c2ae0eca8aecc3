import * as z from "zod";
import type { Caller } from "../../gateway/operation.ts";

export const subjectName = z.string().regex(/^\P{Cc}{1,256}$/u);

/** All of it comes from a verified credential. */
export interface SignedIn extends Caller {
  readonly subject: string;
}

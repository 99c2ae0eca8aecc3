import * as z from "zod";

export const httpSettings = z.strictObject({}).describe("Settings for serve --http.");

export type HttpSettings = z.infer<typeof httpSettings>;

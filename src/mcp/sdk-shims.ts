// The build puts this in place of the SDK's Node shims, whose JSON Schema validator is a tenth of start-up. The SDK
// validates only a user's answers to a form with it, and this server shows none.

export const { process } = globalThis;

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error("This server has no JSON Schema validator.");
  }
}

// The build puts this in place of the SDK's Node shims, whose JSON Schema validator takes a tenth of start-up time.
// The SDK uses it only to check a user's answers to a form, and this server shows no forms.

export const { process } = globalThis;

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error("This server has no JSON Schema validator.");
  }
}

// The build puts this in place of the client SDK's Node shims, which would bring five more libraries into the bundle
// to check a tool's result against its output schema. `ask` and `demo` call only this package's own server, and `relay`
// hands both schema and result to the real client.

export const CORS_IS_POSSIBLE = false;

export class DefaultJsonSchemaValidator {
  getValidator(): (data: unknown) => { valid: true; data: unknown } {
    return (data) => ({ valid: true, data });
  }
}

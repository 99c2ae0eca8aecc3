#!/usr/bin/env node
import { CommanderError } from "commander";
import { ConfigError } from "../errors.ts";
import { createProgram } from "./program.ts";
import { EXIT, tell } from "./terminal.ts";

// A reader such as `head` may close the pipe early, which is no failure. `serve` handles that itself.
process.stdout.on("error", () => {});
process.stderr.on("error", () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else if (error instanceof ConfigError) {
    tell(error.message);
    process.exitCode = EXIT.usage;
  } else throw error;
}

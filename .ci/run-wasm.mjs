// Runs a Rust test binary built for wasm32-unknown-unknown.
//
// That target has no output. A test that fails traps, and the stack trace names it.

import { readFileSync } from "node:fs";

Error.stackTraceLimit = 40;
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
process.exitCode = instance.exports.main(0, 0);
console.log(`the tests ended with status ${process.exitCode}`);

// Writes schema.d.ts from the OpenAPI file on standard input. With --check, fails if that would change it.

import { readFileSync, writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";

const target = new URL("schema.d.ts", import.meta.url);
const description = await json(process.stdin);

// The client adds the prefix, so calls name a path as the docs do.
description.paths = Object.fromEntries(
  Object.entries(description.paths).map(([path, item]) => [path.replace("/api/v1", ""), item]),
);
const source = astToString(await openapiTS(description, { defaultNonNullable: false, alphabetize: true }), {
  formatOptions: { removeComments: true },
});
const types = `// Generated from the daemon's OpenAPI file by "npm run generate". Do not edit.\n\n${source}`;

if (!process.argv.includes("--check")) {
  writeFileSync(target, types);
} else if (readFileSync(target, "utf8") !== types) {
  console.error('web/console/api/schema.d.ts is out of date: run "npm run generate" in web/');
  process.exitCode = 1;
}

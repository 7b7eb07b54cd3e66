// Builds the challenge into dist/ as one page and its Content-Security-Policy. With --check, fails if dist/ differs.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

function bundle(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target: "es2017",
    write: false,
  });
  return outputFiles.map((file) => file.text.trim()).join("");
}

const hash = (source: string) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

const script = bundle("challenge/main.ts");
const style = bundle("challenge/page.css");
const built = {
  "dist/challenge.html": readFileSync("challenge/page.html", "utf8")
    .replace(/^ +/gm, "")
    .replace("<style></style>", () => `<style>${style}</style>`)
    .replace("<script></script>", () => `<script>${script}</script>`),
  "dist/challenge.csp": `${[
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
  ].join("; ")}\n`,
};

for (const [name, content] of Object.entries(built)) {
  if (!process.argv.includes("--check")) {
    writeFileSync(name, content);
  } else if (readFileSync(name, "utf8") !== content) {
    console.error(`web/${name} is out of date: run "npm run build" in web/`);
    process.exitCode = 1;
  }
}

// Builds each page into dist/ as one file and its Content-Security-Policy. With --check, fails if dist/ differs.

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

function page(name: string, sources: { html: string; script: string; style: string }, allowed: string[] = []) {
  const script = bundle(sources.script);
  const style = bundle(sources.style);
  return {
    [`dist/${name}.html`]: readFileSync(sources.html, "utf8")
      .replace(/^ +/gm, "")
      .replace("<style></style>", () => `<style>${style}</style>`)
      .replace("<script></script>", () => `<script>${script}</script>`),
    [`dist/${name}.csp`]: `${[
      "default-src 'none'",
      `script-src ${hash(script)}`,
      `style-src ${hash(style)}`,
      "img-src data:",
      ...allowed,
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'self'",
    ].join("; ")}\n`,
  };
}

const built = {
  ...page("challenge", { html: "challenge/page.html", script: "challenge/main.ts", style: "challenge/page.css" }),
  ...page(
    "captcha",
    { html: "challenge/captcha.html", script: "challenge/captcha.ts", style: "challenge/captcha.css" },
    ["connect-src 'self'", "media-src blob:"],
  ),
};

for (const [name, content] of Object.entries(built)) {
  if (!process.argv.includes("--check")) {
    writeFileSync(name, content);
  } else if (readFileSync(name, "utf8") !== content) {
    console.error(`web/${name} is out of date: run "npm run build" in web/`);
    process.exitCode = 1;
  }
}

import { defineConfig } from "vite";

export default defineConfig({
  root: import.meta.dirname,
  server: { proxy: { "/api": { target: process.env.TIDEWEIR_URL ?? "http://127.0.0.1:7780" } } },
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    license: { fileName: "licences.txt" },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 600,
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      output: {
        // Every build is committed. Libraries seldom change, so in files of their own they are stored once.
        codeSplitting: {
          groups: [
            { name: "react", test: /node_modules\/(react|react-dom|scheduler)\// },
            { name: "editor", test: /node_modules\/(@codemirror|@lezer|@marijn|crelt|style-mod|w3c-keyname|yaml)\// },
            { name: "uplot", test: /node_modules\/uplot\// },
            { name: "libraries", test: /node_modules/ },
          ],
        },
      },
    },
  },
});

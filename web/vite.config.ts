import { defineConfig } from "vite";

// The names hold no hashes: the files are compiled into the program, and are never cached.
export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../build/web",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    license: { fileName: "licences.txt" },
    rolldownOptions: {
      checks: { pluginTimings: false, moduleLevelDirective: false },
      output: {
        entryFileNames: "editor.js",
        chunkFileNames: "[name].js",
        assetFileNames: ({ names }) =>
          names[0]?.endsWith(".mjs") ? "[name].js" : "[name][extname]",
      },
    },
  },
});

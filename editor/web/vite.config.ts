import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Relative addresses let the same bundle work under any sub-path.
  base: "./",
  plugins: [react()],
  // Inlined data: addresses would need a looser content security policy.
  // For older targets light-dark() is rewritten into a form that ignores the theme.
  build: {
    assetsInlineLimit: 0,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    modulePreload: { polyfill: false },
  },
  test: { testTimeout: 90_000, hookTimeout: 90_000, maxWorkers: 2, expect: { poll: { timeout: 20_000 } } },
});

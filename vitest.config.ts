import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // A driver that crashes takes its process along, and only one test file with it.
    pool: "forks",
    maxWorkers: "100%",
    // Only there to end a hang: no test is timed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});

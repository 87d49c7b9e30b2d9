import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['**/node_modules/**'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // No test leaves global state behind, and loading the op catalogue once per worker saves most of the run time.
    isolate: false,
    // By default one core is left idle, which on two cores doubles the run time.
    maxWorkers: '100%',
  },
});

import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,test,collector,scripts,bench}/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'test/support/no-retry.ts',
    // No test needs the machine to itself: verdicts are judged on frozen or generated recordings.
    maxWorkers: '100%',
    // Many tests compile and launch real jobs. These limits only catch hangs.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});

export default {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  globalSetup: '<rootDir>/test/support/global-setup.mjs',
  globalTeardown: '<rootDir>/test/support/global-teardown.mjs',
  setupFiles: ['<rootDir>/test/support/seeded.mjs'],
  reporters: ['default', '<rootDir>/test/support/totals-reporter.mjs'],
  // Generous on purpose: a limit here only ends a hang, it never measures speed.
  testTimeout: 180_000,
  // One more than two cores, since some files mostly wait.
  maxWorkers: 3,
  // Tests that mostly wait for timers run side by side.
  maxConcurrency: 6,
};

import fc from 'fast-check';

// The same cases on every run. Set TEST_SEED to try others.
fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 4680), numRuns: 200 });

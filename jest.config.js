const project = (name) => ({
  displayName: name,
  roots: [`<rootDir>/tests/${name}`],
  testMatch: ['**/*.test.{js,mjs}'],
  transform: {},
});

export default {
  projects: [project('package'), project('browser'), project('demos'), project('install'), project('models')],
  testTimeout: 120_000,
};
